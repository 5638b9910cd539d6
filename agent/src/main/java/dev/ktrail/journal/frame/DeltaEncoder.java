package dev.ktrail.journal.frame;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.util.Arrays;

/** The writing side of {@link Delta}. It allocates only while its buffers grow. */
final class DeltaEncoder {
    /** A word that moved further is more likely another pointer than a counter, and repeats better whole. */
    private static final long MAX_DIFFERENCE = 1L << 21;

    private static final int MAX_VARINT_BYTES = 10;

    /** Records are copied out and coded this many words at a time, which a second-level cache holds. */
    private static final int WINDOW_WORDS = 3 * Delta.MAX_WORDS;

    /** Where the window starts in {@link #words}. Before it is room for one earlier record. */
    private static final int WINDOW = Delta.MAX_WORDS;

    private static final byte[] NO_CHANGES = new byte[WINDOW_WORDS];

    /** By size in words, where in the batch the latest such record starts; -1 if there is none. */
    private final int[] latest = new int[Delta.MAX_WORDS];

    /** A whole group is compared at once, also past the last record. */
    private final long[] words = new long[WINDOW + WINDOW_WORDS + Delta.GROUP];

    private LongBuffer batch = LongBuffer.allocate(0);

    /** What turns an index of {@link #words} into one of the batch. */
    private int shift;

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
        if (bytes.limit() % Long.BYTES != 0) {
            return false;
        }
        batch = bytes.duplicate().rewind().order(ByteOrder.LITTLE_ENDIAN).asLongBuffer();
        Arrays.fill(latest, -1);
        shapeBytes = records = highTimeBytes = valueBytes = 0;
        previousHeader = previousTime = 0;
        for (int start = 0, taken; start < batch.limit(); start += taken) {
            taken = addWindow(start);
            if (taken == 0) {
                return false;
            }
        }
        return length() <= bytes.limit();
    }

    /** Adds the whole records of the window from {@code start}, and returns their length in words. */
    private int addWindow(int start) {
        int end = WINDOW + Math.min(WINDOW_WORDS, batch.limit() - start);
        batch.get(start, words, WINDOW, end - WINDOW);
        shift = start - WINDOW;
        makeRoom(end - WINDOW);
        int at = WINDOW;
        while (at < end) {
            int size = Delta.words(words[at]);
            if (size == 0 || size > end - at) {
                break;
            }
            add(at, size);
            at = words[at + size] == previousHeader ? addRepeats(at + size, size, end) : at + size;
            latest[size] = at - size + shift;
        }
        return at - WINDOW;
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
        long header = words[at];
        int timeWord = Delta.timeWord(header, size);
        int reference = reference(size);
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
    }

    /** Where in {@link #words} the latest record of a size is, fetching it if need be; -1 if there is none. */
    private int reference(int size) {
        int start = latest[size];
        if (start < 0) {
            return -1;
        }
        if (start - shift >= WINDOW) {
            return start - shift;
        }
        batch.get(start, words, 0, size);
        return 0;
    }

    /** Adds the records that have the header of the one before, and returns where they end. */
    private int addRepeats(int start, int size, int windowEnd) {
        int timeWord = Delta.timeWord(previousHeader, size);
        int end = takeTimes(start, windowEnd - size + 1, size, timeWord);
        words[start - size + timeWord] = 0;
        for (int at = start; at < end; ) {
            at = addChanged(addUnchanged(at, end, size), end, size);
        }
        // A later record of another type may refer to the last one's time.
        words[end - size + timeWord] = previousTime;
        return end;
    }

    /** Adds the times of records with the previous header and clears them, so that what is left can be compared. */
    private int takeTimes(int start, int limit, int size, int timeWord) {
        long[] all = words;
        long header = previousHeader;
        int at = start;
        for (; at < limit && all[at] == header; at += size) {
            addTime(all[at + timeWord]);
            all[at + timeWord] = 0;
        }
        return at;
    }

    /** Adds records up to the first that differs from the one before. The JVM compares them with vector instructions. */
    private int addUnchanged(int start, int end, int size) {
        int same = Arrays.mismatch(words, start, end, words, start - size, end - size);
        int count = (same < 0 ? end - start : same) / size;
        int masks = count * Math.ceilDiv(size, Delta.GROUP);
        System.arraycopy(NO_CHANGES, 0, shapes, shapeBytes, masks);
        shapeBytes += masks;
        return start + count * size;
    }

    /** Adds records up to and including the first that repeats the one before. */
    private int addChanged(int start, int end, int size) {
        int at = start;
        for (int before = -1; at < end && valueBytes != before; at += size) {
            before = valueBytes;
            for (int first = 0; first < size; first += Delta.GROUP) {
                int mask = differing(words, at + first, at + first - size) & wordBits(first, size);
                shapes[shapeBytes++] = (byte) mask;
                addValues(mask, at + first, at + first - size);
            }
        }
        return at;
    }

    private void addValues(int mask, int at, int reference) {
        for (int bits = mask; bits != 0; bits &= bits - 1) {
            int word = Integer.numberOfTrailingZeros(bits);
            addValue(words[at + word], reference < 0 ? 0 : words[reference + word]);
        }
    }

    /** The bits of a group's mask that stand for words of the record, other than its header and its time. */
    private static int valueBits(int first, int size, int timeWord) {
        int time = (timeWord & -Delta.GROUP) == first ? 1 << (timeWord - first) : 0;
        return wordBits(first, size) & ~time & ~(first == 0 ? 1 : 0);
    }

    private static int wordBits(int first, int size) {
        return (1 << Math.min(Delta.GROUP, size - first)) - 1;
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

    private void makeRoom(int wordCount) {
        int most = wordCount / Delta.MIN_WORDS;
        shapes = roomy(shapes, shapeBytes + most * (1 + Long.BYTES) + wordCount / Delta.GROUP);
        lowTimes = roomy(lowTimes, records + most);
        highTimes = roomy(highTimes, highTimeBytes + most * MAX_VARINT_BYTES);
        values = roomy(values, valueBytes + wordCount * (1 + Long.BYTES));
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
