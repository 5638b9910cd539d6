package dev.ktrail.model.hooks.state;

import dev.ktrail.format.fact.KernelModule;
import dev.ktrail.format.fact.ModuleFiles;
import org.jspecify.annotations.Nullable;

/**
 * A module that is in the kernel. Null means unknown.
 *
 * @param taint the letters of /proc/modules
 * @param sought whether the recorder has looked for its file
 * @param file an installed file of the same build
 * @param signer whom that file's signature names; null also if the kernel accepted none
 * @param unexpected whether no rule covers it; null also if there are no rules
 * @param hidden whether it is missing from the kernel's list
 */
public record ModuleState(
        String name,
        @Nullable String taint,
        @Nullable String buildId,
        boolean sought,
        @Nullable String file,
        @Nullable String signer,
        @Nullable Boolean unexpected,
        boolean hidden) {
    public static ModuleState of(String name, @Nullable String taint, ModuleFiles.@Nullable Entry found) {
        return found == null
                ? new ModuleState(name, taint, null, false, null, null, null, false)
                : new ModuleState(
                        name,
                        taint,
                        found.buildId(),
                        found.sought(),
                        found.file(),
                        taint != null && taint.contains("E") ? null : found.signer(),
                        null,
                        false);
    }

    /** Whether it is of the kernel's own tree, and not unsigned. */
    public @Nullable Boolean inTree() {
        return taint == null ? null : KernelModule.isInTree(taint);
    }

    public boolean isUnexpected() {
        return Boolean.TRUE.equals(unexpected);
    }

    ModuleState judged(@Nullable Boolean verdict) {
        return new ModuleState(name, taint, buildId, sought, file, signer, verdict, hidden);
    }

    /** One that has left sysfs too shows no taint, and must not pass for in-tree. */
    public ModuleState hiddenIf(boolean unlisted) {
        String known = unlisted && "".equals(taint) ? null : taint;
        return new ModuleState(name, known, buildId, sought, file, signer, unexpected, unlisted);
    }
}
