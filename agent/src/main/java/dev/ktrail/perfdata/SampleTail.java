package dev.ktrail.perfdata;

import dev.ktrail.format.perf.SampleLayout;
import java.nio.ByteBuffer;

/** Copies the call chain, raw payload and registers of a sample in any layout, and steps over all that lies between. */
final class SampleTail {
    private static final long READ_TIMES = 1 | 2;
    private static final long READ_PER_VALUE = 4 | 16;
    private static final long READ_GROUP = 8;
    private static final long BRANCH_HW_INDEX = 1L << 17;
    private static final long BRANCH_COUNTERS = 1L << 19;
    private static final int BRANCH_BYTES = 24;

    /** PERF_CONTEXT_USER_DEFERRED. What follows it is a cookie, not an address. */
    private static final long CONTEXT_DEFERRED = -640;

    private SampleTail() {}

    /** {@code in} stands after the CPU field. */
    static void copy(Attr attr, ByteBuffer in, Bytes out) {
        Layout.skip(in, attr.words(Attr.PERIOD), Long.BYTES);
        if (attr.samples(Attr.READ)) {
            long format = attr.readFormat();
            long values = (format & READ_GROUP) == 0 ? 1 : in.getLong();
            Layout.skip(in, Long.bitCount(format & READ_TIMES), Long.BYTES);
            Layout.skip(in, values, Long.BYTES * (1 + Long.bitCount(format & READ_PER_VALUE)));
        }
        if (attr.samples(SampleLayout.CALLCHAIN)) {
            copyChain(in, out);
        }
        if (attr.samples(SampleLayout.RAW)) {
            int from = in.position();
            Layout.skip(in, in.getInt(), 1);
            out.put(in, from, in.position() - from);
        }
        if (attr.samples(SampleLayout.REGS_INTR)) {
            skipToRegisters(attr, in);
            int from = in.position();
            skipRegisters(in, attr.registers());
            out.put(in, from, in.position() - from);
        }
    }

    private static void copyChain(ByteBuffer in, Bytes out) {
        long stated = in.getLong();
        int from = in.position();
        Layout.skip(in, stated, Long.BYTES);
        int count = (int) stated;
        if (count >= 2 && in.getLong(in.position() - 16) == CONTEXT_DEFERRED) {
            count -= 2;
        }
        out.u64(count).put(in, from, count * Long.BYTES);
    }

    private static void skipToRegisters(Attr attr, ByteBuffer in) {
        if (attr.samples(Attr.BRANCH_STACK)) {
            long branches = in.getLong();
            Layout.skip(in, Long.bitCount(attr.branchSampleType() & BRANCH_HW_INDEX), Long.BYTES);
            Layout.skip(
                    in, branches, BRANCH_BYTES + Long.BYTES * Long.bitCount(attr.branchSampleType() & BRANCH_COUNTERS));
        }
        if (attr.samples(Attr.REGS_USER)) {
            skipRegisters(in, attr.userRegisters());
        }
        if (attr.samples(Attr.STACK_USER)) {
            long bytes = in.getLong();
            Layout.skip(in, bytes, 1);
            Layout.skip(in, bytes == 0 ? 0 : 1, Long.BYTES);
        }
        int weight = attr.samples(Attr.WEIGHT | Attr.WEIGHT_STRUCT) ? 1 : 0;
        Layout.skip(in, weight + attr.words(Attr.DATA_SRC | Attr.TRANSACTION), Long.BYTES);
    }

    /** The first word is the registers' ABI, 0 if none follow. */
    private static void skipRegisters(ByteBuffer in, long mask) {
        Layout.skip(in, in.getLong() == 0 ? 0 : Long.bitCount(mask), Long.BYTES);
    }
}
