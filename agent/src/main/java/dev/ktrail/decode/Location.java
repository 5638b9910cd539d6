package dev.ktrail.decode;

import org.jspecify.annotations.Nullable;

/**
 * An address by name.
 *
 * @param symbol null if only the module is known; {@code offset} then counts from the module's or file's start
 * @param module a kernel module or a user-space file; null for the core kernel
 * @param demangled the symbol as C++ or Rust source has it; null if it is not mangled, or that was not recorded
 */
public record Location(
        @Nullable String symbol,
        long offset,
        @Nullable String module,
        @Nullable String demangled) {

    public Location(@Nullable String symbol, long offset, @Nullable String module) {
        this(symbol, offset, module, null);
    }

    /** The symbol as people should read it. */
    public @Nullable String name() {
        return demangled != null ? demangled : symbol;
    }

    /** Such as {@code vfs_mkdir+0x9} or {@code dummy_setup [dummy]}; not escaped. */
    public String describe() {
        String suffix = offset == 0 ? "" : "+0x" + Long.toHexString(offset);
        if (symbol == null) {
            return "[" + module + "]" + suffix;
        }
        return module == null ? name() + suffix : name() + suffix + " [" + module + "]";
    }
}
