package dev.ktrail.symbols;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/**
 * Symbol types and names, packed into pages so that growing copies nothing. A position is page and offset; an entry is
 * {@code u8 type | u16 length | name} and never crosses a page.
 */
final class KallsymsText {
    private static final int PAGE_BITS = 16;
    private static final int PAGE_BYTES = 1 << PAGE_BITS;
    private static final int HEADER_BYTES = 3;

    private byte[][] pages = new byte[0][];
    private int filled = PAGE_BYTES;

    /** Returns the entry's position. A line, and so a name, is shorter than a page. */
    int add(char type, byte[] name, int from, int length) {
        if (filled + HEADER_BYTES + length > PAGE_BYTES) {
            pages = Arrays.copyOf(pages, pages.length + 1);
            pages[pages.length - 1] = new byte[PAGE_BYTES];
            filled = 0;
        }
        byte[] page = pages[pages.length - 1];
        int position = (pages.length - 1) << PAGE_BITS | filled;
        page[filled] = (byte) type;
        page[filled + 1] = (byte) length;
        page[filled + 2] = (byte) (length >> 8);
        System.arraycopy(name, from, page, filled + HEADER_BYTES, length);
        filled += HEADER_BYTES + length;
        return position;
    }

    int at(int position) {
        return page(position)[position & (PAGE_BYTES - 1)] & 0xff;
    }

    String name(int position) {
        return new String(page(position), nameStart(position), nameLength(position), StandardCharsets.UTF_8);
    }

    /** Whether the name starts with {@code prefix} and, if {@code whole}, ends with it too. */
    boolean startsWith(int position, byte[] prefix, boolean whole) {
        int length = nameLength(position);
        int start = nameStart(position);
        return (whole ? length == prefix.length : length >= prefix.length)
                && Arrays.equals(page(position), start, start + prefix.length, prefix, 0, prefix.length);
    }

    int nameHash(int position) {
        return hash(page(position), nameStart(position), nameLength(position));
    }

    static int hash(byte[] name, int from, int length) {
        int hash = 0;
        for (int at = from; at < from + length; at++) {
            hash = (hash ^ name[at]) * 0x01000193;
        }
        return hash ^ hash >>> 15;
    }

    private byte[] page(int position) {
        return pages[position >>> PAGE_BITS];
    }

    private static int nameStart(int position) {
        return (position & (PAGE_BYTES - 1)) + HEADER_BYTES;
    }

    private int nameLength(int position) {
        return at(position + 1) | at(position + 2) << 8;
    }
}
