package dev.ktrail.journal.frame;

import java.nio.ByteBuffer;
import java.util.zip.CRC32C;

/**
 * One stored batch, which is one Chronicle document. It lends its bytes until its source makes the next.
 *
 * <pre>
 *  0 "KTRB"         4 u32 CRC32C of all that follows   8 u32 length, header included
 * 12 u8 version    13 u8 kind    14 u8 codec    15 u8 flags
 * 16 u32 sequence  20 s32 cpu    24 s64 first   32 s64 last   40 u32 raw length   44 u32 count   48 payload
 * </pre>
 *
 * @param bytes little-endian, backed by an array, with the frame from index 0 to its limit
 */
public record Frame(ByteBuffer bytes) {
    public static final int VERSION = 1;
    public static final int HEADER_BYTES = 48;
    public static final int MAX_BYTES = 2_000_000;
    public static final int MAX_RAW_BYTES = 16 << 20;

    public static final int START = 1;
    public static final int RECORDS = 2;
    public static final int FACTS = 3;
    public static final int MARK = 4;
    public static final int END = 5;

    /** Repeats something older. */
    public static final int CHECKPOINT = 1;
    /** The segment's index has a copy. */
    public static final int CONTEXT = 2;
    /** On a start or an end: the store had failed before this segment, and a stored gap says so. */
    public static final int RESUMED = 4;
    /** On an end: the stream's next segment had been created. */
    public static final int CONTINUED = 8;

    static final int MAGIC = 0x4252544b;
    static final int CRC_OFFSET = 4;
    static final int LENGTH_OFFSET = 8;

    static final int PLAIN = 0;
    static final int ZSTD = 1;
    static final int DELTA_ZSTD = 2;

    /** What a writer says of a frame; the rest of the header follows from the payload. */
    public record Header(int kind, int flags, int sequence, int cpu, long firstNs, long lastNs, int count) {}

    public int length() {
        return bytes.limit();
    }

    int version() {
        return bytes.get(12) & 0xff;
    }

    public int kind() {
        return bytes.get(13) & 0xff;
    }

    int codec() {
        return bytes.get(14) & 0xff;
    }

    public boolean has(int flag) {
        return (bytes.get(15) & flag) != 0;
    }

    /** Counts a segment's frames from 0. */
    public int sequence() {
        return bytes.getInt(16);
    }

    public int cpu() {
        return bytes.getInt(20);
    }

    public long firstNs() {
        return bytes.getLong(24);
    }

    public long lastNs() {
        return bytes.getLong(32);
    }

    public int rawLength() {
        return bytes.getInt(40);
    }

    public int count() {
        return bytes.getInt(44);
    }

    /** The bytes that a frame of this length takes in a file: a length word, the frame, and padding to four. */
    public static int documentBytes(int length) {
        return Integer.BYTES + ((length + 3) & ~3);
    }

    /** A copy as it stands in a file. */
    public byte[] toDocument() {
        byte[] document = new byte[documentBytes(length())];
        ByteBuffer.wrap(document).order(bytes.order()).putInt(length()).put(Integer.BYTES, bytes, 0, length());
        return document;
    }

    static int checksum(ByteBuffer bytes, int start, int length) {
        CRC32C crc = new CRC32C();
        crc.update(bytes.slice(start + LENGTH_OFFSET, length - LENGTH_OFFSET));
        return (int) crc.getValue();
    }
}
