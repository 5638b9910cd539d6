package dev.ktrail.perfdata;

import dev.ktrail.format.DamagedException;
import dev.ktrail.format.perf.SampleLayout;
import java.nio.ByteBuffer;
import java.util.HexFormat;

/** A {@code perf_event_attr} of any size, as its first 128 bytes. What later ones add to a sample states its own size. */
final class Attr {
    /** Also the most that perf 6.1 accepts. */
    static final int BYTES = 128;

    static final int TYPE_SOFTWARE = 1;
    static final int TYPE_TRACEPOINT = 2;
    static final int CONFIG_DUMMY = 9;

    /** The {@code sample_type} bits that {@link SampleLayout} has no need of. */
    static final long ADDR = 1L << 3;

    static final long READ = 1L << 4;
    static final long ID = 1L << 6;
    static final long CPU = 1L << 7;
    static final long PERIOD = 1L << 8;
    static final long STREAM_ID = 1L << 9;
    static final long BRANCH_STACK = 1L << 11;
    static final long REGS_USER = 1L << 12;
    static final long STACK_USER = 1L << 13;
    static final long WEIGHT = 1L << 14;
    static final long DATA_SRC = 1L << 15;
    static final long TRANSACTION = 1L << 17;
    static final long WEIGHT_STRUCT = 1L << 24;

    static final long FLAG_SAMPLE_ID_ALL = 1L << 18;
    static final long FLAG_USE_CLOCKID = 1L << 25;
    static final long FLAG_KSYMBOL = 1L << 29;
    static final long FLAG_BPF_EVENT = 1L << 30;
    static final long FLAG_TEXT_POKE = 1L << 33;
    static final long FLAG_BUILD_ID = 1L << 34;
    static final int CLOCK_MONOTONIC = 1;

    private static final int TYPE = 0;
    private static final int SIZE = 4;
    private static final int CONFIG = 8;
    private static final int SAMPLE_PERIOD = 16;
    private static final int SAMPLE_TYPE = 24;
    private static final int READ_FORMAT = 32;
    private static final int FLAGS = 40;
    private static final int BRANCH_SAMPLE_TYPE = 72;
    private static final int SAMPLE_REGS_USER = 80;
    private static final int CLOCKID = 92;
    private static final int SAMPLE_REGS_INTR = 96;
    private static final int SIMD_REGS_ENABLED = 144;

    /** AX to R15. */
    private static final long GENERAL_REGISTERS = (1L << 24) - 1;

    private final ByteBuffer bytes = FileFormat.buffer(BYTES);

    Attr(ByteBuffer from) {
        bytes.put(0, from, from.position(), Math.min(BYTES, from.remaining()));
        // An attr without this switch would have perf take the mask's higher bits for XMM registers.
        if (from.remaining() >= SIMD_REGS_ENABLED + Short.BYTES
                && from.getShort(from.position() + SIMD_REGS_ENABLED) != 0) {
            bytes.putLong(SAMPLE_REGS_INTR, registers() & GENERAL_REGISTERS);
        }
    }

    /** An event that counts each hit, on the monotonic clock, with a trailer on every record. */
    static Attr of(int type, long config, long flags, long sampleType, long registers) {
        ByteBuffer attr = FileFormat.buffer(BYTES).putInt(TYPE, type).putInt(SIZE, BYTES);
        attr.putLong(CONFIG, config).putLong(SAMPLE_PERIOD, 1).putLong(SAMPLE_TYPE, sampleType);
        attr.putLong(FLAGS, flags | FLAG_SAMPLE_ID_ALL | FLAG_USE_CLOCKID).putInt(CLOCKID, CLOCK_MONOTONIC);
        return new Attr(attr.putLong(SAMPLE_REGS_INTR, registers));
    }

    static Attr parse(String hex) {
        try {
            return new Attr(ByteBuffer.wrap(HexFormat.of().parseHex(hex)));
        } catch (IllegalArgumentException e) {
            throw new DamagedException("an event's attr is not hex");
        }
    }

    /** The same event in a recording's layout, with {@code more} bits of {@code sample_type} besides. */
    Attr canonical(long more) {
        long kept = sampleType() & (SampleLayout.CALLCHAIN | SampleLayout.RAW | SampleLayout.REGS_INTR);
        return of(type(), config(), 0, SampleLayout.PREFIX | kept | more, registers());
    }

    Attr as(int type, long config) {
        return of(type, config, 0, sampleType(), registers());
    }

    int type() {
        return bytes.getInt(TYPE);
    }

    long config() {
        return bytes.getLong(CONFIG);
    }

    boolean isDummy() {
        return type() == TYPE_SOFTWARE && config() == CONFIG_DUMMY;
    }

    long sampleType() {
        return bytes.getLong(SAMPLE_TYPE);
    }

    boolean samples(long anyOf) {
        return (sampleType() & anyOf) != 0;
    }

    /** How many of these one-word fields a sample has. */
    int words(long fields) {
        return Long.bitCount(sampleType() & fields);
    }

    boolean has(long flag) {
        return (bytes.getLong(FLAGS) & flag) != 0;
    }

    long readFormat() {
        return bytes.getLong(READ_FORMAT);
    }

    long branchSampleType() {
        return bytes.getLong(BRANCH_SAMPLE_TYPE);
    }

    long userRegisters() {
        return bytes.getLong(SAMPLE_REGS_USER);
    }

    long registers() {
        return bytes.getLong(SAMPLE_REGS_INTR);
    }

    byte[] toBytes() {
        return FileFormat.array(bytes);
    }

    String toHex() {
        return HexFormat.of().formatHex(toBytes());
    }
}
