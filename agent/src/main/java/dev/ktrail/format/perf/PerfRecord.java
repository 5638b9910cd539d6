package dev.ktrail.format.perf;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;

/**
 * A movable view of one record; moving it allocates nothing. Every event is opened with {@link SampleLayout#PREFIX},
 * so any record can be dated and attributed without knowing its event:
 *
 * <pre>
 * header   0 u32 type | 4 u16 misc | 6 u16 size
 * sample   8 u64 id | 16 u64 ip | 24 u32 pid, tid | 32 u64 time | 40 the rest
 * others   8 body | trailer: u32 pid, tid | u64 time | u64 id
 * </pre>
 */
public final class PerfRecord {
    public static final int HEADER_BYTES = 8;
    public static final int SAMPLE_PREFIX_BYTES = 40;
    public static final int TRAILER_BYTES = 24;

    /** For loops that are too hot to move a view. */
    public static final int SAMPLE_TIME = 32;

    private static final int SAMPLE_TID = 24;

    private ByteBuffer bytes = ByteBuffer.allocate(0);
    private int start;
    private int type;
    private int size;
    /** Where pid, tid and time stand, from the record's start; negative if the record is too short for its type. */
    private int stamp;

    /**
     * Moves to the record at {@code offset} of a little-endian buffer.
     *
     * @return false if no whole record starts there, so that the next one cannot be found either
     */
    public boolean moveTo(ByteBuffer buffer, int offset) {
        if (buffer.limit() - offset < HEADER_BYTES) {
            return false;
        }
        long header = buffer.getLong(offset);
        int length = (int) (header >>> 48);
        if (length < HEADER_BYTES || length > buffer.limit() - offset) {
            return false;
        }
        bytes = buffer;
        start = offset;
        type = (int) header;
        size = length;
        if (type == RecordType.SAMPLE) {
            stamp = length >= SAMPLE_PREFIX_BYTES ? SAMPLE_TID : -1;
        } else {
            int trailer = findTrailer();
            stamp = trailer >= HEADER_BYTES && trailer <= length - TRAILER_BYTES ? trailer : -1;
        }
        return true;
    }

    /**
     * Until Linux commit b9d1fdc6f4ac, a second listener inflated the size of KSYMBOL, BPF_EVENT and TEXT_POKE, with
     * stale bytes after the trailer. Theirs is therefore found from the body, not from the end.
     */
    private int findTrailer() {
        int last = size - TRAILER_BYTES;
        return switch (type) {
            case RecordType.KSYMBOL -> last <= 24 ? -1 : align(24 + stringLength(24, size) + 1);
            case RecordType.BPF_EVENT -> 24;
            case RecordType.TEXT_POKE -> last < 24 ? -1 : align(20 + u16(16) + u16(18));
            case RecordType.LOST, RecordType.COMM -> last < 24 ? -1 : last;
            case RecordType.FORK, RecordType.EXIT -> last < 32 ? -1 : last;
            case RecordType.LOST_SAMPLES -> last < 16 ? -1 : last;
            case RecordType.MMAP -> last < 48 ? -1 : last;
            case RecordType.MMAP2 -> last < 80 ? -1 : last;
            default -> last;
        };
    }

    /** Whether the record is long enough for its type. Only the header may be read of one that is not. */
    public boolean wellFormed() {
        return stamp >= 0;
    }

    public int type() {
        return type;
    }

    public int misc() {
        return u16(4);
    }

    /** The distance to the next record. */
    public int size() {
        return size;
    }

    /** Where the body ends, from the record's start: at the trailer or, for a sample, at the end. */
    public int bodyEnd() {
        return type == RecordType.SAMPLE ? size : stamp;
    }

    /** The process that was running. */
    public int pid() {
        return s32(stamp);
    }

    public int tid() {
        return s32(stamp + 4);
    }

    public long timeNs() {
        return u64(stamp + 8);
    }

    /** The id of the event that wrote the record. */
    public long id() {
        return u64(type == RecordType.SAMPLE ? 8 : stamp + 16);
    }

    public int u8(int offset) {
        return bytes.get(start + offset) & 0xff;
    }

    public int u16(int offset) {
        return bytes.getChar(start + offset);
    }

    public int s32(int offset) {
        return bytes.getInt(start + offset);
    }

    public long u64(int offset) {
        return bytes.getLong(start + offset);
    }

    public byte[] copy(int offset, int length) {
        byte[] copy = new byte[length];
        bytes.get(start + offset, copy);
        return copy;
    }

    /** Copies the whole record to the start of {@code target}. */
    public void copyTo(byte[] target) {
        bytes.get(start, target, 0, size);
    }

    /** The text from {@code offset} to a NUL or to {@code end}; bytes that are not UTF-8 become U+FFFD. */
    public String string(int offset, int end) {
        return new String(copy(offset, stringLength(offset, end)), StandardCharsets.UTF_8);
    }

    private int stringLength(int offset, int end) {
        int at = offset;
        while (at < end && bytes.get(start + at) != 0) {
            at++;
        }
        return at - offset;
    }

    private static int align(int offset) {
        return (offset + 7) & ~7;
    }
}
