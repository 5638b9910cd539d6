package dev.ktrail.perfdata.convert;

import dev.ktrail.format.perf.SampleLayout;
import dev.ktrail.perfdata.file.Attr;
import dev.ktrail.perfdata.file.Bytes;
import dev.ktrail.perfdata.file.FileFormat;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;

/**
 * Copies the call chain, raw payload and registers of a sample in any layout, and steps over all that lies between.
 * A bit that Linux 7.3 lacks may stand for a field of any size, so what could lie behind it is written as absent.
 */
final class SampleTail {
    private static final long READ_TIMES = 1 | 2;
    private static final long READ_PER_VALUE = 4 | 16;
    private static final long READ_GROUP = 8;
    private static final long BRANCH_HW_INDEX = 1L << 17;
    private static final long BRANCH_COUNTERS = 1L << 19;
    private static final int BRANCH_BYTES = 24;
    private static final long ABI_SIMD = 4;

    private static final long KNOWN_SAMPLE_TYPE = (1L << 25) - 1;
    private static final long KNOWN_READ_FORMAT = (1L << 5) - 1;
    private static final long KNOWN_BRANCH_TYPE = (1L << 20) - 1;
    private static final long KNOWN_ABI = (1L << 3) - 1;

    private SampleTail() {}

    /** {@code in} stands after the CPU field. Returns the cookie of the user frames if they are deferred, or else 0. */
    static long copy(Attr attr, ByteBuffer in, Bytes out) {
        FileFormat.skip(in, attr.words(Attr.PERIOD), Long.BYTES);
        if (attr.samples(Attr.READ)) {
            long format = attr.readFormat();
            if ((format & ~KNOWN_READ_FORMAT) != 0) {
                writeEmpty(attr, out);
                return 0;
            }
            long values = (format & READ_GROUP) == 0 ? 1 : in.getLong();
            FileFormat.skip(in, Long.bitCount(format & READ_TIMES), Long.BYTES);
            FileFormat.skip(in, values, Long.BYTES * (1 + Long.bitCount(format & READ_PER_VALUE)));
        }
        long cookie = attr.samples(SampleLayout.CALLCHAIN) ? copyChain(in, out) : 0;
        if (attr.samples(SampleLayout.RAW)) {
            int from = in.position();
            FileFormat.skip(in, in.getInt(), 1);
            out.put(in, from, in.position() - from);
        }
        if (attr.samples(SampleLayout.REGS_INTR)) {
            copyRegisters(attr, in, out);
        }
        return cookie;
    }

    /** Each part as the kernel writes it when it has nothing to put there. */
    private static void writeEmpty(Attr attr, Bytes out) {
        if (attr.samples(SampleLayout.CALLCHAIN)) {
            out.u64(0);
        }
        if (attr.samples(SampleLayout.RAW)) {
            out.u32(Integer.BYTES).u32(0);
        }
        if (attr.samples(SampleLayout.REGS_INTR)) {
            out.u64(0);
        }
    }

    private static long copyChain(ByteBuffer in, Bytes out) {
        long stated = in.getLong();
        int from = in.position();
        FileFormat.skip(in, stated, Long.BYTES);
        int count = (int) stated;
        long cookie = 0;
        if (count >= 2 && in.getLong(in.position() - 16) == FileFormat.CONTEXT_USER_DEFERRED) {
            cookie = in.getLong(in.position() - 8);
            count -= 2;
        }
        out.u64(count).put(in, from, count * Long.BYTES);
        return cookie;
    }

    /** The first word is the registers' ABI, 0 if none follow. SIMD registers are left behind, and so is their bit. */
    private static void copyRegisters(Attr attr, ByteBuffer in, Bytes out) {
        long abi = skipToRegisters(attr, in) ? in.getLong() : 0;
        if (abi == 0 || (abi & ~KNOWN_ABI) != 0) {
            out.u64(0);
            return;
        }
        int from = in.position();
        FileFormat.skip(in, Long.bitCount(attr.registers()), Long.BYTES);
        out.u64(abi & ~ABI_SIMD).put(in, from, in.position() - from);
    }

    /** Returns whether the way there is known. New fields have come as early as the weight, just ahead of them. */
    private static boolean skipToRegisters(Attr attr, ByteBuffer in) {
        if (attr.samples(~KNOWN_SAMPLE_TYPE)) {
            return false;
        }
        if (attr.samples(Attr.BRANCH_STACK)) {
            if ((attr.branchSampleType() & ~KNOWN_BRANCH_TYPE) != 0) {
                return false;
            }
            long branches = in.getLong();
            FileFormat.skip(in, Long.bitCount(attr.branchSampleType() & BRANCH_HW_INDEX), Long.BYTES);
            FileFormat.skip(
                    in, branches, BRANCH_BYTES + Long.BYTES * Long.bitCount(attr.branchSampleType() & BRANCH_COUNTERS));
        }
        if (attr.samples(Attr.REGS_USER)) {
            long abi = in.getLong();
            if ((abi & ~KNOWN_ABI) != 0) {
                return false;
            }
            FileFormat.skip(in, abi == 0 ? 0 : Long.bitCount(attr.userRegisters()), Long.BYTES);
            if ((abi & ABI_SIMD) != 0) {
                skipSimd(in);
            }
        }
        if (attr.samples(Attr.STACK_USER)) {
            long bytes = in.getLong();
            FileFormat.skip(in, bytes, 1);
            FileFormat.skip(in, bytes == 0 ? 0 : 1, Long.BYTES);
        }
        int weight = attr.samples(Attr.WEIGHT | Attr.WEIGHT_STRUCT) ? 1 : 0;
        FileFormat.skip(in, weight + attr.words(Attr.DATA_SRC | Attr.TRANSACTION), Long.BYTES);
        return true;
    }

    /** {@code u64 vectors, words in each, predicates, words in each | their values}. Each count fits 16 bits. */
    private static void skipSimd(ByteBuffer in) {
        long vectors = in.getLong();
        long vectorWords = in.getLong();
        long predicates = in.getLong();
        long predicateWords = in.getLong();
        if ((vectors | vectorWords | predicates | predicateWords) >>> Short.SIZE != 0) {
            throw new BufferUnderflowException();
        }
        FileFormat.skip(in, vectors * vectorWords + predicates * predicateWords, Long.BYTES);
    }
}
