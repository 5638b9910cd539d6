package dev.ktrail.format.perf;

import dev.ktrail.format.DamagedException;
import java.util.HexFormat;

/**
 * What follows the fixed prefix in an event's samples: any of a call chain, a raw payload and registers, in that order.
 *
 * @param registers the {@code sample_regs_intr} mask; 0 if there are none
 */
public record SampleLayout(boolean callchain, boolean raw, long registers) {
    public static final long IP = 1L;
    public static final long TID = 1L << 1;
    public static final long TIME = 1L << 2;
    public static final long CALLCHAIN = 1L << 5;
    public static final long RAW = 1L << 10;
    public static final long IDENTIFIER = 1L << 16;
    public static final long REGS_INTR = 1L << 18;

    /** The {@code sample_type} bits of every event, side-band ones included. */
    public static final long PREFIX = IDENTIFIER | IP | TID | TIME;

    private static final int SAMPLE_TYPE_OFFSET = 24;
    private static final int REGS_INTR_OFFSET = 96;

    /**
     * Reads the layout from a {@code perf_event_attr} in hex.
     *
     * @throws DamagedException if it is not one that a recording can hold
     */
    public static SampleLayout of(String attr) {
        long sampleType = word(attr, SAMPLE_TYPE_OFFSET);
        if ((sampleType & ~(CALLCHAIN | RAW | REGS_INTR)) != PREFIX) {
            throw new DamagedException("an event has the unsupported sample_type 0x" + Long.toHexString(sampleType));
        }
        return new SampleLayout(
                (sampleType & CALLCHAIN) != 0,
                (sampleType & RAW) != 0,
                (sampleType & REGS_INTR) != 0 ? word(attr, REGS_INTR_OFFSET) : 0);
    }

    private static long word(String attr, int offset) {
        try {
            return Long.reverseBytes(HexFormat.fromHexDigitsToLong(attr, 2 * offset, 2 * offset + 16));
        } catch (IndexOutOfBoundsException | IllegalArgumentException e) {
            throw new DamagedException("an event's attr is cut short or is not hex");
        }
    }
}
