package dev.ktrail.decode;

import org.jspecify.annotations.Nullable;

/**
 * An address by name.
 *
 * @param symbol null if only the module is known; {@code offset} then counts from the module's or file's start
 * @param module a kernel module or a user-space file; null for the core kernel
 */
public record Location(
        @Nullable String symbol, long offset, @Nullable String module) {

    /** Such as {@code vfs_mkdir+0x9} or {@code dummy_setup [dummy]}; not escaped. */
    public String describe() {
        String suffix = offset == 0 ? "" : "+0x" + Long.toHexString(offset);
        if (symbol == null) {
            return "[" + module + "]" + suffix;
        }
        return module == null ? symbol + suffix : symbol + suffix + " [" + module + "]";
    }
}
