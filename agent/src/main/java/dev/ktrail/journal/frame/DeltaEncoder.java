package dev.ktrail.journal.frame;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/** The writing side of {@link Delta}. It allocates only while its buffers grow. */
final class DeltaEncoder {
    /** A word that moved further is more likely another pointer than a counter, and repeats better whole. */
    private static final long MAX_DIFFERENCE = 1L << 21;

    private static final int MAX_VARINT_BYTES = 10;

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
        if (words.length < total) {
            words = new long[total + total / 4];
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
            at += size;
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

    private void add(int at, int size) {
        makeRoom(size);
        long[] all = words;
        long header = all[at];
        int timeWord = Delta.timeWord(header, size);
        addTime(all[at + timeWord]);
        int reference = latest[size];
        latest[size] = at;
        // Bit 0 of the first mask stands for the header, which is compared with the previous record's.
        int maskAt = shapeBytes++;
        int mask = 0;
        if (header != previousHeader) {
            previousHeader = header;
            mask = 1;
            shapeBytes = putWord(shapes, shapeBytes, header);
        }
        for (int word = 1; word < size; word++) {
            if ((word & 7) == 0) {
                shapes[maskAt] = (byte) mask;
                maskAt = shapeBytes++;
                mask = 0;
            }
            long before = reference < 0 ? 0 : all[reference + word];
            if (all[at + word] != before && word != timeWord) {
                mask |= 1 << (word & 7);
                addValue(all[at + word], before);
            }
        }
        shapes[maskAt] = (byte) mask;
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

    private void makeRoom(int size) {
        if (shapes.length - shapeBytes < size + Long.BYTES
                || lowTimes.length == records
                || highTimes.length - highTimeBytes < MAX_VARINT_BYTES
                || values.length - valueBytes < size * MAX_VARINT_BYTES) {
            shapes = roomy(shapes, shapeBytes + size + Long.BYTES);
            lowTimes = roomy(lowTimes, records + 1);
            highTimes = roomy(highTimes, highTimeBytes + MAX_VARINT_BYTES);
            values = roomy(values, valueBytes + size * MAX_VARINT_BYTES);
        }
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
