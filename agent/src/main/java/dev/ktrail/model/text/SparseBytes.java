package dev.ktrail.model.text;

import dev.ktrail.format.Blob;
import dev.ktrail.format.ByteRuns;
import org.jspecify.annotations.Nullable;

/** Some bytes of memory. Each is fresh when written, until {@link #age} is next called. */
final class SparseBytes {
    static final int UNKNOWN = -1;

    private static final int PRESENT = 0x001;
    private static final int FRESH = 0x100;

    private final WordMap map = new WordMap();
    private int count;

    /** Null if the runs are damaged. */
    static @Nullable SparseBytes of(Blob runs) {
        SparseBytes bytes = new SparseBytes();
        return ByteRuns.forEach(runs, bytes::put) ? bytes : null;
    }

    int count() {
        return count;
    }

    boolean has(long address) {
        return (map.flags(address >>> 3) & PRESENT << (address & 7)) != 0;
    }

    boolean fresh(long address) {
        return (map.flags(address >>> 3) & FRESH << (address & 7)) != 0;
    }

    /** From 0 to 255, or {@link #UNKNOWN}. */
    int get(long address) {
        return has(address) ? (int) (map.value(address >>> 3) >>> (8 * (address & 7))) & 0xff : UNKNOWN;
    }

    /** Writing {@link #UNKNOWN} removes the byte. */
    void put(long address, int value) {
        long word = address >>> 3;
        int lane = (int) address & 7;
        int flags = map.flags(word);
        int others = flags & ~((PRESENT | FRESH) << lane);
        count += (value == UNKNOWN ? 0 : 1) - (flags >> lane & PRESENT);
        map.put(
                word,
                (map.value(word) & ~(0xffL << (8 * lane))) | ((value & 0xffL) << (8 * lane)),
                value == UNKNOWN ? others : others | (PRESENT | FRESH) << lane);
    }

    void put(long address, byte[] bytes) {
        for (int i = 0; i < bytes.length; i++) {
            put(address + i, bytes[i] & 0xff);
        }
    }

    void remove(long address) {
        if (count > 0) {
            put(address, UNKNOWN);
        }
    }

    void age() {
        for (long word : map.words()) {
            map.put(word, map.value(word), map.flags(word) & (FRESH - 1));
        }
    }

    /** Every address, ascending. */
    long[] addresses() {
        long[] addresses = new long[count];
        int found = 0;
        for (long word : map.words()) {
            int flags = map.flags(word);
            for (int lane = 0; lane < 8; lane++) {
                if ((flags & PRESENT << lane) != 0) {
                    addresses[found++] = word << 3 | lane;
                }
            }
        }
        return addresses;
    }

    Blob toRuns() {
        ByteRuns runs = new ByteRuns();
        long[] addresses = addresses();
        for (int first = 0, end = 1; first < addresses.length; first = end++) {
            while (end < addresses.length && addresses[end] == addresses[end - 1] + 1) {
                end++;
            }
            byte[] bytes = new byte[end - first];
            for (int i = 0; i < bytes.length; i++) {
                bytes[i] = (byte) get(addresses[first + i]);
            }
            runs.add(addresses[first], bytes);
        }
        return runs.build();
    }
}
