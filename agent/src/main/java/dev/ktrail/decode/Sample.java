package dev.ktrail.decode;

import dev.ktrail.format.fact.EventDefinition;
import dev.ktrail.format.fact.Fetch;
import dev.ktrail.format.fact.ValueType;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.format.perf.SampleLayout;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A movable view of the parts of a sample that follow its prefix. A part that is cut short reads as absent. */
public final class Sample {
    /** A bit of {@code sample_regs_intr}. */
    public static final int REGISTER_SP = 7;

    /** PERF_CONTEXT_MAX: call-chain entries from here up to -1 separate kernel from user frames. */
    private static final long CONTEXT_MAX = -4095;

    private static final long[] NO_FRAMES = {};
    /** The probe PMUs and ftrace put their addresses after a raw payload's common fields. */
    private static final int RAW_COMMON_BYTES = 8;

    private final FetchView fetched = new FetchView(this);
    private PerfRecord record = new PerfRecord();
    private @Nullable Event event;
    private int chainOffset;
    private int chainLength;
    private int rawOffset;
    private int rawLength;
    private int registersOffset;
    private long registers;

    /** Moves to a well-formed sample record. */
    public void moveTo(PerfRecord sample, Events events) {
        record = sample;
        event = events.byId(sample.id());
        chainLength = 0;
        rawLength = 0;
        registers = 0;
        if (event != null) {
            locate(event.layout());
        }
    }

    private void locate(SampleLayout layout) {
        int end = record.size();
        int at = PerfRecord.SAMPLE_PREFIX_BYTES;
        if (layout.callchain()) {
            long length = end - at < 8 ? -1 : record.u64(at);
            if (length < 0 || length > (end - at - 8) / 8) {
                return;
            }
            chainOffset = at + 8;
            chainLength = (int) length;
            at = chainOffset + 8 * chainLength;
        }
        if (layout.raw()) {
            int length = end - at < 4 ? -1 : record.s32(at);
            if (length < 0 || length > end - at - 4) {
                return;
            }
            rawOffset = at + 4;
            rawLength = length;
            at = rawOffset + length;
        }
        // The first word is the registers' ABI, 0 if none follow.
        if (end - at >= 8 + 8 * Long.bitCount(layout.registers()) && record.u64(at) != 0) {
            registersOffset = at + 8;
            registers = layout.registers();
        }
    }

    public PerfRecord record() {
        return record;
    }

    /** Null if the event's definition was lost. */
    public @Nullable Event event() {
        return event;
    }

    public long ip() {
        return record.u64(16);
    }

    /** Where the raw payload starts in {@link #record}. */
    public int rawOffset() {
        return rawOffset;
    }

    public int rawLength() {
        return rawLength;
    }

    public boolean hasRegister(int bit) {
        return bit >= 0 && bit < Long.SIZE && (registers >>> bit & 1) != 0;
    }

    public long register(int bit) {
        return record.u64(registersOffset + 8 * Long.bitCount(registers & ((1L << bit) - 1)));
    }

    public boolean knows(EventDefinition.Argument argument) {
        if (argument.type() == ValueType.STR) {
            return text(argument) != null;
        }
        Integer bit = argument.register();
        Fetch fetch = argument.fetch();
        return fetch != null ? fetched.hasNumber(fetch) : bit != null ? hasRegister(bit) : argument.constant() != null;
    }

    /** The value of a number that this sample {@link #knows}, narrowed to its type. */
    public long value(EventDefinition.Argument argument) {
        Integer bit = argument.register();
        Long constant = argument.constant();
        Fetch fetch = argument.fetch();
        long word =
                fetch != null ? fetched.number(fetch) : bit != null ? register(bit) : constant != null ? constant : 0;
        EventDefinition.Bits bits = argument.bits();
        return argument.type()
                .narrow(bits == null ? word : bits.extract(word, argument.type().signed()));
    }

    /** Any argument as text, not yet escaped; null if it is unknown. */
    public @Nullable String text(EventDefinition.Argument argument) {
        if (argument.type() != ValueType.STR) {
            return knows(argument) ? argument.type().format(value(argument)) : null;
        }
        Fetch fetch = argument.fetch();
        return fetch == null ? null : fetched.text(fetch);
    }

    /** The address in the function that was hit. A return probe's and ftrace's own IP lie elsewhere. */
    public long functionAddress() {
        return hasCaller() ? record.u64(rawOffset + RAW_COMMON_BYTES) : ip();
    }

    /** Return probes and ftrace report where the function was called from. */
    public boolean hasCaller() {
        return event != null
                && rawLength >= RAW_COMMON_BYTES + 16
                && (event.isReturn() || event.definition().kind() == EventDefinition.Kind.FTRACE);
    }

    /** As the kernel reported it; {@link Frames#callerAddress} corrects that. */
    long returnAddress() {
        return record.u64(rawOffset + RAW_COMMON_BYTES + 8);
    }

    public boolean hasStack() {
        return event != null && event.layout().callchain();
    }

    /** The call chain, innermost first. */
    public long[] stack() {
        if (chainLength == 0) {
            return NO_FRAMES;
        }
        long[] frames = new long[chainLength];
        int count = 0;
        for (int i = 0; i < chainLength; i++) {
            long address = record.u64(chainOffset + 8 * i);
            if (address != 0 && (address > 0 || address < CONTEXT_MAX)) {
                frames[count++] = address;
            }
        }
        return Arrays.copyOf(frames, count);
    }
}
