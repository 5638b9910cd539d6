package dev.ktrail.perfdata.file;

import dev.ktrail.format.DamagedException;
import dev.ktrail.format.perf.SampleLayout;
import java.nio.ByteBuffer;
import java.util.HexFormat;

/** A {@code perf_event_attr} of any size, as its first 128 bytes. What later ones add to a sample states its own size. */
public final class Attr {
    /** Also the most that perf 6.1 accepts. */
    public static final int BYTES = 128;

    public static final int TYPE_SOFTWARE = 1;
    public static final int TYPE_TRACEPOINT = 2;
    public static final int CONFIG_DUMMY = 9;

    /** The {@code sample_type} bits that {@link SampleLayout} has no need of. */
    public static final long ADDR = 1L << 3;

    public static final long READ = 1L << 4;
    public static final long ID = 1L << 6;
    public static final long CPU = 1L << 7;
    public static final long PERIOD = 1L << 8;
    public static final long STREAM_ID = 1L << 9;
    public static final long BRANCH_STACK = 1L << 11;
    public static final long REGS_USER = 1L << 12;
    public static final long STACK_USER = 1L << 13;
    public static final long WEIGHT = 1L << 14;
    public static final long DATA_SRC = 1L << 15;
    public static final long TRANSACTION = 1L << 17;
    public static final long WEIGHT_STRUCT = 1L << 24;

    public static final long FLAG_SAMPLE_ID_ALL = 1L << 18;
    static final long FLAG_USE_CLOCKID = 1L << 25;
    public static final long FLAG_KSYMBOL = 1L << 29;
    public static final long FLAG_BPF_EVENT = 1L << 30;
    public static final long FLAG_TEXT_POKE = 1L << 33;
    public static final long FLAG_BUILD_ID = 1L << 34;
    public static final int CLOCK_MONOTONIC = 1;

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

    public Attr(ByteBuffer from) {
        bytes.put(0, from, from.position(), Math.min(BYTES, from.remaining()));
        // An attr without this switch would have perf take the mask's higher bits for XMM registers.
        if (from.remaining() >= SIMD_REGS_ENABLED + Short.BYTES
                && from.getShort(from.position() + SIMD_REGS_ENABLED) != 0) {
            bytes.putLong(SAMPLE_REGS_INTR, registers() & GENERAL_REGISTERS);
        }
    }

    /** An event that counts each hit, on the monotonic clock, with a trailer on every record. */
    public static Attr of(int type, long config, long flags, long sampleType, long registers) {
        ByteBuffer attr = FileFormat.buffer(BYTES).putInt(TYPE, type).putInt(SIZE, BYTES);
        attr.putLong(CONFIG, config).putLong(SAMPLE_PERIOD, 1).putLong(SAMPLE_TYPE, sampleType);
        attr.putLong(FLAGS, flags | FLAG_SAMPLE_ID_ALL | FLAG_USE_CLOCKID).putInt(CLOCKID, CLOCK_MONOTONIC);
        return new Attr(attr.putLong(SAMPLE_REGS_INTR, registers));
    }

    public static Attr parse(String hex) {
        try {
            return new Attr(ByteBuffer.wrap(HexFormat.of().parseHex(hex)));
        } catch (IllegalArgumentException e) {
            throw new DamagedException("an event's attr is not hex");
        }
    }

    /** The same event in a recording's layout, with {@code more} bits of {@code sample_type} besides. */
    public Attr canonical(long more) {
        long kept = sampleType() & (SampleLayout.CALLCHAIN | SampleLayout.RAW | SampleLayout.REGS_INTR);
        return of(type(), config(), 0, SampleLayout.PREFIX | kept | more, registers());
    }

    public Attr as(int type, long config) {
        return of(type, config, 0, sampleType(), registers());
    }

    public int type() {
        return bytes.getInt(TYPE);
    }

    public long config() {
        return bytes.getLong(CONFIG);
    }

    public boolean isDummy() {
        return type() == TYPE_SOFTWARE && config() == CONFIG_DUMMY;
    }

    public long sampleType() {
        return bytes.getLong(SAMPLE_TYPE);
    }

    public boolean samples(long anyOf) {
        return (sampleType() & anyOf) != 0;
    }

    /** How many of these one-word fields a sample has. */
    public int words(long fields) {
        return Long.bitCount(sampleType() & fields);
    }

    public boolean has(long flag) {
        return (bytes.getLong(FLAGS) & flag) != 0;
    }

    public long readFormat() {
        return bytes.getLong(READ_FORMAT);
    }

    public long branchSampleType() {
        return bytes.getLong(BRANCH_SAMPLE_TYPE);
    }

    public long userRegisters() {
        return bytes.getLong(SAMPLE_REGS_USER);
    }

    public long registers() {
        return bytes.getLong(SAMPLE_REGS_INTR);
    }

    public byte[] toBytes() {
        return FileFormat.array(bytes);
    }

    public String toHex() {
        return HexFormat.of().formatHex(toBytes());
    }
}
