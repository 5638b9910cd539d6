package dev.ktrail.format.delta;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.util.Arrays;

/**
 * The writing side of {@link Delta}. It takes records as arrays of words, which are quick to read even before the JIT's
 * best code is ready, and allocates only while its buffers grow.
 */
public final class DeltaEncoder {
    /** Records are best copied out and coded this many words at a time: any record fits, and a second-level cache. */
    public static final int WINDOW_WORDS = 2 * Delta.MAX_WORDS;

    /** A word that moved further is more likely another pointer than a counter, and repeats better whole. */
    private static final long MAX_DIFFERENCE = 1L << 21;

    private static final int MAX_VARINT_BYTES = 10;

    /** By size in words, where in {@link #references} the latest such record is; 0 if there is none. */
    private final int[] latest = new int[Delta.MAX_WORDS];

    private long[] references = new long[0];
    private long[] window = new long[0];

    /** All zeros from {@link #shapeBytes} on. */
    private byte[] shapes = new byte[0];

    private byte[] lowTimes = new byte[0];
    private byte[] highTimes = new byte[0];
    private byte[] values = new byte[0];
    private int referenceWords;
    private int shapeBytes;
    private int records;
    private int highTimeBytes;
    private int valueBytes;
    private long previousHeader;
    private long previousTime;

    /** Codes a whole batch. Returns false if the bytes are not whole, aligned records. */
    public boolean encode(ByteBuffer bytes) {
        if (bytes.limit() % Long.BYTES != 0) {
            return false;
        }
        LongBuffer batch =
                bytes.duplicate().rewind().order(ByteOrder.LITTLE_ENDIAN).asLongBuffer();
        begin();
        for (int start = 0, taken; start < batch.limit(); start += taken) {
            int length = Math.min(WINDOW_WORDS, batch.limit() - start);
            window = window.length < length ? new long[length] : window;
            batch.get(start, window, 0, length);
            taken = add(window, 0, length);
            if (taken == 0) {
                return false;
            }
        }
        return true;
    }

    /** Starts a batch. */
    public void begin() {
        Arrays.fill(latest, 0);
        Arrays.fill(shapes, 0, shapeBytes, (byte) 0);
        referenceWords = 1;
        shapeBytes = records = highTimeBytes = valueBytes = 0;
        previousHeader = previousTime = 0;
    }

    /**
     * Adds records until one passes {@code end} or cannot be coded, and returns where that one starts. It may clear the
     * times of those that it adds.
     */
    public int add(long[] words, int start, int end) {
        makeRoom(end - start);
        int at = start;
        while (at < end) {
            long header = words[at];
            int size = Delta.words(header);
            if (size == 0 || size > end - at) {
                break;
            }
            addRecord(words, at, size);
            at += size;
            if (at <= end - size && words[at] == header) {
                at = addRepeats(words, at, end - size, size);
            }
        }
        return at;
    }

    public int length() {
        return Delta.HEADER_BYTES + shapeBytes + records + highTimeBytes + valueBytes;
    }

    /** Puts the {@link #length} bytes of the coding at the start of a little-endian buffer. */
    public void writeTo(ByteBuffer out) {
        out.rewind().putInt(shapeBytes).putInt(records).putInt(highTimeBytes).putInt(valueBytes);
        out.put(shapes, 0, shapeBytes).put(lowTimes, 0, records);
        out.put(highTimes, 0, highTimeBytes).put(values, 0, valueBytes).rewind();
    }

    private void addRecord(long[] words, int at, int size) {
        long header = words[at];
        int timeWord = Delta.timeWord(header, size);
        int reference = reference(size);
        addTime(words[at + timeWord]);
        references[reference + timeWord] = previousTime;
        for (int word = 1; word < size; word++) {
            if (words[at + word] != references[reference + word]) {
                addValue(shapeBytes, word, words[at + word], references[reference + word]);
                references[reference + word] = words[at + word];
            }
        }
        int firstMask = shapeBytes;
        shapeBytes += masks(size);
        if (header != previousHeader) {
            insertHeader(firstMask, header);
        }
    }

    /**
     * Adds the records that have the header of the one before, and returns where they end. Two long loops do it, since
     * setting up a short one for each record costs more than running it.
     */
    private int addRepeats(long[] words, int start, int last, int size) {
        int timeWord = Delta.timeWord(previousHeader, size);
        words[start - size + timeWord] = 0;
        int end = takeTimes(words, start, last, size, timeWord);
        int unchanged = Arrays.mismatch(words, start, end, words, start - size, end - size);
        if (unchanged >= 0) {
            addChanges(words, start, start + unchanged, end, size);
        }
        shapeBytes += (end - start) / size * masks(size);
        System.arraycopy(words, end - size, references, latest[size], size);
        references[latest[size] + timeWord] = previousTime;
        return end;
    }

    /** Adds the times of records with the previous header and clears them, so that what is left can be compared. */
    private int takeTimes(long[] words, int start, int last, int size, int timeWord) {
        long header = previousHeader;
        long before = previousTime;
        byte[] lows = lowTimes;
        byte[] highs = highTimes;
        int lowAt = records;
        int highAt = highTimeBytes;
        int at = start;
        for (; at <= last && words[at] == header; at += size) {
            long step = words[at + timeWord] - before;
            words[at + timeWord] = 0;
            before += step;
            lows[lowAt++] = (byte) step;
            highAt = putVarint(highs, highAt, Delta.zigzag(step >> 8));
        }
        previousTime = before;
        records = lowAt;
        highTimeBytes = highAt;
        return at;
    }

    /** Adds the words from {@code first} on that differ from those one record earlier. */
    private void addChanges(long[] words, int start, int first, int end, int size) {
        int masks = masks(size);
        int record = start;
        int firstMask = shapeBytes;
        for (int at = first; at < end; at++) {
            if (words[at] != words[at - size]) {
                for (; at - record >= size; record += size) {
                    firstMask += masks;
                }
                addValue(firstMask, at - record, words[at], words[at - size]);
            }
        }
    }

    private static int masks(int size) {
        return (size + Delta.GROUP - 1) / Delta.GROUP;
    }

    /** Where the latest record of a size is kept. Before the first, it is zeros. */
    private int reference(int size) {
        if (latest[size] == 0) {
            int end = referenceWords + size;
            references = references.length < end ? Arrays.copyOf(references, 2 * end) : references;
            Arrays.fill(references, referenceWords, end, 0);
            latest[size] = referenceWords;
            referenceWords = end;
        }
        return latest[size];
    }

    /** Bit 0 of the last record's first mask announces the header, which goes right behind that mask. */
    private void insertHeader(int firstMask, long header) {
        int after = firstMask + 1;
        System.arraycopy(shapes, after, shapes, after + Long.BYTES, shapeBytes - after);
        shapes[firstMask] |= 1;
        putWord(shapes, after, header);
        shapeBytes += Long.BYTES;
        previousHeader = header;
    }

    private void addTime(long time) {
        long step = time - previousTime;
        previousTime = time;
        lowTimes[records++] = (byte) step;
        highTimeBytes = putVarint(highTimes, highTimeBytes, Delta.zigzag(step >> 8));
    }

    private void addValue(int firstMask, int word, long value, long before) {
        shapes[firstMask + word / Delta.GROUP] |= (byte) (1 << (word % Delta.GROUP));
        long difference = Delta.zigzag(value - before);
        if (difference >= 0 && difference < MAX_DIFFERENCE) {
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
