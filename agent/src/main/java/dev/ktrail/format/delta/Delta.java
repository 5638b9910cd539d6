package dev.ktrail.format.delta;

import dev.ktrail.format.perf.RecordType;

/**
 * What the two sides of the delta codec share. A probe's samples mostly repeat, apart from their time, so the codec
 * keeps only the 64-bit words that differ from the previous record of the same size, and sorts them into sections of
 * like bytes. zstd then has a tenth of the input to work through, and no noise amid the repetition.
 *
 * <pre>
 * 4 x u32 section length | shapes | low time bytes | high time parts | values
 * </pre>
 */
public final class Delta {
    static final int HEADER_BYTES = 4 * Integer.BYTES;

    /** A record's size is a 16-bit count of bytes. */
    static final int MAX_WORDS = 1 << 13;

    /** The words that one mask byte stands for. */
    static final int GROUP = 8;

    private static final int SAMPLE_TIME_WORD = 4;

    static final int MIN_WORDS = SAMPLE_TIME_WORD + 1;

    private Delta() {}

    /** How many words a record has; 0 if the codec cannot hold it. */
    public static int words(long header) {
        int size = (int) (header >>> 48);
        return size % Long.BYTES != 0 || size / Long.BYTES < MIN_WORDS ? 0 : size / Long.BYTES;
    }

    static int timeWord(long header, int words) {
        return (int) header == RecordType.SAMPLE ? SAMPLE_TIME_WORD : words - 2;
    }

    static long zigzag(long value) {
        return (value << 1) ^ (value >> 63);
    }

    static long unzigzag(long value) {
        return (value >>> 1) ^ -(value & 1);
    }
}
