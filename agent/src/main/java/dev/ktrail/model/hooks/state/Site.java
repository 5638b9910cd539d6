package dev.ktrail.model.hooks.state;

import dev.ktrail.decode.Location;
import org.jspecify.annotations.Nullable;

/**
 * A place at which something can attach.
 *
 * @param address null if the kernel hides it, and for a tracepoint or user code
 * @param location for user code, the file and the offset in it
 * @param exact false while {@code address} is only the function's: an endbr64 may precede the call
 */
public record Site(
        Key key, @Nullable Long address, @Nullable Location location, boolean exact) {
    /** The most bytes that precede a function's ftrace call: an endbr64. */
    public static final int ENTRY_BYTES = 4;

    /** How control is taken there. */
    public enum Kind {
        /** The call that ftrace patches. */
        CALL,
        /** The instruction that a kprobe replaces. */
        BREAKPOINT,
        /** The start of a BPF function. */
        PROGRAM,
        TRACEPOINT,
        UPROBE,
        /** A poked address that cannot be matched with the lists, since the kernel hides addresses from those. */
        NAMELESS
    }

    /** What a site is known by in pokes and in readings alike. */
    public record Key(Kind kind, long number, String name) {}

    /** Functions are aligned where they start with an endbr64, so the key does not depend on whether one does. */
    public static Site at(Kind kind, long address, @Nullable Location location, boolean exact) {
        long number = kind == Kind.CALL || kind == Kind.PROGRAM ? address & ~ENTRY_BYTES : address;
        return new Site(new Key(kind, number, ""), address, location, exact);
    }

    /** The nth site of that name, where addresses are hidden. */
    public static Site named(Kind kind, Location location, int nth) {
        return new Site(new Key(kind, nth, location.describe()), null, location, kind == Kind.BREAKPOINT);
    }

    public static Site tracepoint(String name, @Nullable String module) {
        return new Site(new Key(Kind.TRACEPOINT, 0, name), null, new Location(name, 0, module), false);
    }

    public static Site uprobe(String file, @Nullable Long offset) {
        long known = offset == null ? 0 : offset;
        return new Site(new Key(Kind.UPROBE, known, file), null, new Location(null, known, file), offset != null);
    }

    public Kind kind() {
        return key.kind();
    }

    public @Nullable String function() {
        return location == null ? null : location.symbol();
    }

    /** Into the function or, for user code, the file. */
    public @Nullable Long offset() {
        return location != null && exact && (function() != null || kind() == Kind.UPROBE) ? location.offset() : null;
    }

    /** Null for the kernel image. */
    public @Nullable String module() {
        return location == null || kind() == Kind.UPROBE ? null : location.module();
    }

    public @Nullable String file() {
        return location != null && kind() == Kind.UPROBE ? location.module() : null;
    }

    /** The ftrace site of the function that holds this one. */
    Key entry() {
        if (kind() != Kind.BREAKPOINT || location == null) {
            return key;
        }
        return (address == null
                        ? named(Kind.CALL, new Location(location.symbol(), 0, location.module()), 0)
                        : at(Kind.CALL, address - location.offset(), null, false))
                .key();
    }

    /** Of two sightings of one site, the one that says more. */
    public Site or(Site other) {
        boolean better = other.function() != null && (function() == null || (other.exact && !exact));
        return better || location == null ? other : this;
    }

    /** Such as {@code vfs_mkdir+0x9}, with no address; not escaped. An ftrace site stands for its whole function. */
    public String name() {
        if (location == null || (location.symbol() == null && kind() != Kind.UPROBE)) {
            return "";
        }
        return switch (kind()) {
            case UPROBE -> file() + (exact ? "+0x" + Long.toHexString(location.offset()) : "");
            case BREAKPOINT -> location.describe();
            default -> new Location(location.symbol(), 0, location.module()).describe();
        };
    }
}
