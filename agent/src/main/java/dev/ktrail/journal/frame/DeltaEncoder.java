package dev.ktrail.journal.frame;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/** The writing side of {@link Delta}. It allocates only while its buffers grow. */
final class DeltaEncoder {
    /** A word that moved further is more likely another pointer than a counter, and repeats better whole. */
    private static final long MAX_DIFFERENCE = 1L << 21;

    private static final int MAX_VARINT_BYTES = 10;
    /** Room is made for this many words at once. */
    private static final int STRETCH_WORDS = 2048;

    /** By size in words, where the latest such record starts; -1 if there is none. */
    private final int[] latest = new int[Delta.MAX_WORDS];

    private long[] words = new long[0];
    private byte[] shapes = new byte[0];
    private byte[] lowTimes = new byte[0];
    private byte[] highTimes = new byte[0];
    private byte[] values = new byte[0];
    private byte[] output = new byte[0];
    private int shapeBytes;
    private int records;
    private int highTimeBytes;
    private int valueBytes;
    private long previousHeader;
    private long previousTime;

    /** Returns false if the bytes are not whole, aligned records, or would grow. */
    boolean encode(ByteBuffer bytes) {
        int total = bytes.limit() / Long.BYTES;
        if (bytes.limit() % Long.BYTES != 0) {
            return false;
        }
        // A whole group is compared at once, also past the last record.
        if (words.length < total + Delta.GROUP) {
            words = new long[total + total / 4 + Delta.GROUP];
        }
        bytes.duplicate().rewind().order(ByteOrder.LITTLE_ENDIAN).asLongBuffer().get(words, 0, total);
        Arrays.fill(latest, -1);
        shapeBytes = records = highTimeBytes = valueBytes = 0;
        previousHeader = previousTime = 0;
        for (int at = 0; at < total; ) {
            int size = Delta.words(words[at]);
            if (size == 0 || size > total - at) {
                return false;
            }
            add(at, size);
            at = addRepeats(at + size, size, total);
        }
        return length() <= bytes.limit();
    }

    int length() {
        return Delta.HEADER_BYTES + shapeBytes + records + highTimeBytes + valueBytes;
    }

    /** The sections joined, from index 0 to {@link #length}. */
    byte[] output() {
        output = roomy(output, length());
        ByteBuffer out = ByteBuffer.wrap(output).order(ByteOrder.LITTLE_ENDIAN);
        out.putInt(shapeBytes).putInt(records).putInt(highTimeBytes).putInt(valueBytes);
        out.put(shapes, 0, shapeBytes).put(lowTimes, 0, records);
        out.put(highTimes, 0, highTimeBytes).put(values, 0, valueBytes);
        return output;
    }

    /** Adds any record. */
    private void add(int at, int size) {
        makeRoom(size, 1);
        long header = words[at];
        int timeWord = Delta.timeWord(header, size);
        int reference = latest[size];
        addTime(words[at + timeWord]);
        for (int first = 0; first < size; first += Delta.GROUP) {
            int mask = reference < 0 ? nonZero(at + first) : differing(words, at + first, reference + first);
            mask &= valueBits(first, size, timeWord);
            addValues(mask, at + first, reference < 0 ? -1 : reference + first);
            // Bit 0 of the first mask stands for the header, which is compared with the previous record's.
            boolean newHeader = first == 0 && header != previousHeader;
            shapes[shapeBytes++] = (byte) (newHeader ? mask | 1 : mask);
            if (newHeader) {
                previousHeader = header;
                shapeBytes = putWord(shapes, shapeBytes, header);
            }
        }
        latest[size] = at;
    }

    /** The hot loop: adds some of the records that have the header of the one before, and returns where they end. */
    private int addRepeats(int start, int size, int total) {
        long[] all = words;
        long header = previousHeader;
        int timeWord = Delta.timeWord(header, size);
        int firstBits = valueBits(0, size, timeWord);
        int most = Math.max(1, STRETCH_WORDS / size);
        int end = Math.min(total - size + 1, start + most * size);
        makeRoom(size, most);
        int at = start;
        for (; at < end && all[at] == header; at += size) {
            addTime(all[at + timeWord]);
            addGroup(at, size, firstBits);
            for (int first = Delta.GROUP; first < size; first += Delta.GROUP) {
                addGroup(at + first, size, valueBits(first, size, timeWord));
            }
        }
        latest[size] = at - size;
        return at;
    }

    private void addGroup(int at, int distance, int valueBits) {
        int mask = differing(words, at, at - distance) & valueBits;
        shapes[shapeBytes++] = (byte) mask;
        if (mask != 0) {
            addValues(mask, at, at - distance);
        }
    }

    private void addValues(int mask, int at, int reference) {
        for (int bits = mask; bits != 0; bits &= bits - 1) {
            int word = Integer.numberOfTrailingZeros(bits);
            addValue(words[at + word], reference < 0 ? 0 : words[reference + word]);
        }
    }

    /** The bits of a group's mask that stand for words of the record, other than its header and its time. */
    private static int valueBits(int first, int size, int timeWord) {
        int bits = (1 << Math.min(Delta.GROUP, size - first)) - 1;
        int time = (timeWord & -Delta.GROUP) == first ? 1 << (timeWord - first) : 0;
        return bits & ~time & ~(first == 0 ? 1 : 0);
    }

    /** Unrolled, since setting up so short a loop costs more than running it. */
    private static int differing(long[] all, int at, int reference) {
        return bit(all[at + 7] ^ all[reference + 7]) << 7
                | bit(all[at] ^ all[reference])
                | bit(all[at + 1] ^ all[reference + 1]) << 1
                | bit(all[at + 2] ^ all[reference + 2]) << 2
                | bit(all[at + 3] ^ all[reference + 3]) << 3
                | bit(all[at + 4] ^ all[reference + 4]) << 4
                | bit(all[at + 5] ^ all[reference + 5]) << 5
                | bit(all[at + 6] ^ all[reference + 6]) << 6;
    }

    private int nonZero(int at) {
        int mask = 0;
        for (int word = 0; word < Delta.GROUP; word++) {
            mask |= bit(words[at + word]) << word;
        }
        return mask;
    }

    private static int bit(long difference) {
        return (int) ((difference | -difference) >>> 63);
    }

    private void addTime(long time) {
        long step = time - previousTime;
        previousTime = time;
        lowTimes[records++] = (byte) step;
        highTimeBytes = putVarint(highTimes, highTimeBytes, Delta.zigzag(step >> 8));
    }

    private void addValue(long value, long before) {
        long difference = Delta.zigzag(value - before);
        if (Long.compareUnsigned(difference, MAX_DIFFERENCE) < 0) {
            valueBytes = putVarint(values, valueBytes, difference);
        } else {
            values[valueBytes] = 0;
            valueBytes = putWord(values, valueBytes + 1, value);
        }
    }

    private void makeRoom(int size, int count) {
        shapes = roomy(shapes, shapeBytes + count * size + Long.BYTES);
        lowTimes = roomy(lowTimes, records + count);
        highTimes = roomy(highTimes, highTimeBytes + count * MAX_VARINT_BYTES);
        values = roomy(values, valueBytes + count * size * MAX_VARINT_BYTES);
    }

    private static byte[] roomy(byte[] array, int needed) {
        return array.length >= needed ? array : Arrays.copyOf(array, needed + needed / 2);
    }

    private static int putVarint(byte[] into, int start, long value) {
        int at = start;
        long rest = value;
        for (; (rest & ~0x7fL) != 0; rest >>>= 7) {
            into[at++] = (byte) (rest | 0x80);
        }
        into[at] = (byte) rest;
        return at + 1;
    }

    private static int putWord(byte[] into, int at, long value) {
        for (int i = 0; i < Long.BYTES; i++) {
            into[at + i] = (byte) (value >>> (8 * i));
        }
        return at + Long.BYTES;
    }
}
