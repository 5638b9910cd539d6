package dev.ktrail.symbols.elf;

/**
 * An entry of a symbol table.
 *
 * @param name without any {@code @VERSION}
 * @param address as linked, before any load bias
 * @param qualifier what tells it from others of its name: its version, or a local symbol's source file; may be empty
 */
public record ElfSymbol(
        String name, long address, long size, Kind kind, boolean global, Version version, String qualifier) {
    public enum Kind {
        FUNCTION,
        /** Assembly in Go's runtime, of which Go's function table does not say how it takes its arguments. */
        GO_ASSEMBLY,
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

    public boolean isFunction() {
        return kind == Kind.FUNCTION || kind == Kind.GO_ASSEMBLY;
    }

    public boolean oldVersion() {
        return version == Version.OLD;
    }

    /** As the linker writes a version, {@code f@OLD} or {@code f@@DEFAULT}; or as perf writes {@code f@file.c}. */
    public String qualifiedName() {
        return qualifier.isEmpty() ? name : name + (version == Version.DEFAULT ? "@@" : "@") + qualifier;
    }

    public boolean contains(long candidate) {
        return candidate == address || Long.compareUnsigned(candidate - address, size) < 0;
    }
}
