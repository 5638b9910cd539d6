package dev.ktrail.probe.spec;

import org.jspecify.annotations.Nullable;

/**
 * What resolution depends on besides the probes themselves.
 *
 * @param pid the process whose view of files counts, or 0 for our own
 * @param command the program that will be run, whose search path decides what a short library name means
 * @param force attach even where the probed program may crash
 */
public record ResolveOptions(int pid, @Nullable String command, boolean force, boolean allowPatchStorm) {
    public static final ResolveOptions DEFAULTS = new ResolveOptions(0, null, false, false);
}
