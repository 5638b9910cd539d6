package dev.ktrail.model.diff;

import dev.ktrail.decode.Location;
import dev.ktrail.model.hooks.state.Program;
import dev.ktrail.model.hooks.state.Site;
import org.jspecify.annotations.Nullable;

/**
 * A function, a tracepoint or a file of user code, by the name that it has on any host and in any boot.
 *
 * @param module null for the kernel image, and for a tracepoint, since only the kernel's tables say who defines one
 */
public record HookPlace(Kind kind, String name, @Nullable String module) {
    /** What is named. */
    public enum Kind {
        FUNCTION,
        BPF_FUNCTION,
        TRACEPOINT,
        FILE
    }

    /** Null if the site has only an address, or a BPF tag. */
    static @Nullable HookPlace of(Site site) {
        String function = site.function();
        if (site.kind() == Site.Kind.UPROBE) {
            return named(Kind.FILE, site.file(), null);
        }
        if (site.kind() == Site.Kind.TRACEPOINT) {
            return named(Kind.TRACEPOINT, function, null);
        }
        return Program.isSymbol(function)
                ? named(Kind.BPF_FUNCTION, Program.nameOf(function), null)
                : named(Kind.FUNCTION, function, site.module());
    }

    private static @Nullable HookPlace named(Kind kind, @Nullable String name, @Nullable String module) {
        return name == null ? null : new HookPlace(kind, name, module);
    }

    /** Such as {@code vfs_mkdir+0x9}; not escaped. */
    public String describe(@Nullable Long offset) {
        return new Location(name, offset == null ? 0 : offset, module).describe();
    }
}
