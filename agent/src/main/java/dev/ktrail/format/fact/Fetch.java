package dev.ktrail.format.fact;

import org.jspecify.annotations.Nullable;

/**
 * Where the kernel puts a value that it read from memory. Every place is an offset into the sample's raw payload. A
 * location is the u32 of a {@code __data_loc} field: the string's length in its high half, its place in the low.
 *
 * @param offset of a number or a counted string, or of a C string's location
 * @param bytes the size of a number, or the most that is kept of a string
 * @param witness a number's: the location of a string that starts at its last byte. The kernel leaves stale bytes for
 *     a number that it cannot read, but marks a string
 * @param pointer a number's that may be misaligned, and so begin on a page that the witness says nothing of
 * @param length a counted string's: the place of its length
 * @param lastLocation a C string's: that of the string that comes last, which is empty if the room ran out
 */
public record Fetch(
        int offset,
        int bytes,
        @Nullable Integer witness,
        @Nullable Pointer pointer,
        @Nullable Integer length,
        @Nullable Integer lastLocation) {

    /** The number's address is the u64 at {@code offset}, plus the displacement. */
    public record Pointer(int offset, int displacement) {}

    public static Fetch number(int offset, int bytes, int witness, @Nullable Pointer pointer) {
        return new Fetch(offset, bytes, witness, pointer, null, null);
    }

    public static Fetch cString(int location, int maxBytes, int lastLocation) {
        return new Fetch(location, maxBytes, null, null, null, lastLocation);
    }

    public static Fetch countedString(int offset, int maxBytes, int length) {
        return new Fetch(offset, maxBytes, null, null, length, null);
    }
}
