package dev.ktrail.symbols.elf;

/**
 * An entry of a symbol table.
 *
 * @param name without any {@code @VERSION}
 * @param address as linked, before any load bias
 */
public record ElfSymbol(String name, long address, long size, Kind kind, boolean global, Version version) {
    public enum Kind {
        FUNCTION,
        /** A resolver that runs once and returns the implementation that suits the CPU. */
        IFUNC,
        /** No type: what hand-written assembly leaves, at a function's start or inside it. */
        LABEL,
        DATA,
        /** Used here and defined in another file. */
        IMPORT
    }

    /** In rising order of what it tells, since gold and lld repeat versioned symbols in .symtab with no version. */
    public enum Version {
        UNSTATED,
        /** Kept for programs that were linked against an earlier release of a library. */
        OLD,
        DEFAULT
    }

    public boolean oldVersion() {
        return version == Version.OLD;
    }

    public boolean contains(long candidate) {
        return candidate == address || Long.compareUnsigned(candidate - address, size) < 0;
    }
}
