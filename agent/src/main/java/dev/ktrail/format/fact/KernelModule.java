package dev.ktrail.format.fact;

import dev.ktrail.format.Blob;
import org.jspecify.annotations.Nullable;

/**
 * One loading of a module.
 *
 * @param address where its text starts; 0 if the kernel hides addresses
 * @param size of all its sections, so its text ends at or before {@code address + size}; of its text
 *     alone if it hid before its symbols were read
 * @param state {@code Loading}, {@code Live} or {@code Unloading}, as in /proc/modules; or {@link #HIDDEN}
 * @param taints the letters of /proc/modules, such as {@code OEK}
 * @param loading differs between two loadings within one run
 * @param inode of its sysfs folder, which differs between two loadings within one boot
 * @param kallsyms holds its lines of /proc/kallsyms, perhaps among those of other modules
 * @param text its code from {@code address} on, as it was when found; kept only for some modules
 */
public record KernelModule(
        String name,
        long address,
        long size,
        String state,
        String taints,
        int loading,
        @Nullable Long inode,
        Blob kallsyms,
        @Nullable Blob text) {
    /** The state of one that is in the kernel, but not on its list of modules. */
    public static final String HIDDEN = "Hidden";

    /** Whether its taints say neither out-of-tree nor unsigned. */
    public static boolean isInTree(String taints) {
        return !taints.contains("O") && !taints.contains("E");
    }

    public boolean live() {
        return state.equals("Live");
    }

    /** Whether it is on its way neither in nor out, as far as can be told. */
    public boolean settled() {
        return live() || hidden();
    }

    public boolean hidden() {
        return state.equals(HIDDEN);
    }
}
