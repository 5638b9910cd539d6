package dev.ktrail.format.fact;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How to read the samples that carry one of {@code ids}. It goes into the stream of those samples, ahead of the first.
 *
 * @param identity what is probed, whatever the spelling; the same after a reopening
 * @param probe as typed, less the argument list; shared by all matches of a glob
 * @param function the probed function, or a tracepoint's {@code system:name}
 * @param object the module or file that holds it
 * @param returnType set on return probes
 * @param pairKey equal on an entry probe and the return probe of the same function
 * @param format a tracepoint's format file
 * @param attr the {@code perf_event_attr}, in hex
 * @param returned where a return probe's value is; if null, it is in the register
 * @param demangled null unless the function's name is mangled
 */
public record EventDefinition(
        String identity,
        String probe,
        Kind kind,
        @Nullable String function,
        long offset,
        @Nullable String object,
        List<Argument> arguments,
        @Nullable ValueType returnType,
        @Nullable String pairKey,
        @Nullable String format,
        String attr,
        List<Long> ids,
        @Nullable Argument returned,
        @Nullable String demangled)
        implements ProbeFact {
    /** The name of a return probe's value. */
    public static final String RESULT = "retval";

    /** AX. */
    private static final int RESULT_REGISTER = 0;

    /** {@code OTHER} is an imported event that is no probe, such as a timer. */
    public enum Kind {
        KPROBE,
        KRETPROBE,
        UPROBE,
        URETPROBE,
        USDT,
        TRACEPOINT,
        FTRACE,
        OTHER
    }

    /**
     * A value in a register, a constant, or one that the kernel fetched from memory; with none of them, it is unknown.
     *
     * @param register the bit in {@code sample_regs_intr}
     * @param bits null unless the value is only a part of the register or of the fetched number
     */
    public record Argument(
            String name,
            ValueType type,
            @Nullable Integer register,
            @Nullable Long constant,
            @Nullable Fetch fetch,
            @Nullable Bits bits) {

        public Argument(String name, ValueType type, @Nullable Integer register, @Nullable Long constant) {
            this(name, type, register, constant, null, null);
        }
    }

    /** A bit field, whose lowest bit is {@code shift}. */
    public record Bits(int shift, int width) {
        public long extract(long word, boolean signed) {
            long top = word << (Long.SIZE - shift - width);
            return signed ? top >> (Long.SIZE - width) : top >>> (Long.SIZE - width);
        }
    }

    /** For an event whose name is not mangled, and whose result, if it has one, is plainly in the register. */
    public EventDefinition(
            String identity,
            String probe,
            Kind kind,
            @Nullable String function,
            long offset,
            @Nullable String object,
            List<Argument> arguments,
            @Nullable ValueType returnType,
            @Nullable String pairKey,
            @Nullable String format,
            String attr,
            List<Long> ids) {
        this(
                identity,
                probe,
                kind,
                function,
                offset,
                object,
                arguments,
                returnType,
                pairKey,
                format,
                attr,
                ids,
                null,
                null);
    }

    /** The function as it is shown. */
    public @Nullable String name() {
        return demangled != null ? demangled : function;
    }

    /** What a return probe records; null for any other, and for a function that returns nothing. */
    public @Nullable Argument result() {
        return returned != null || returnType == null
                ? returned
                : new Argument(RESULT, returnType, RESULT_REGISTER, null);
    }

    /** The same definition, once descriptors are open for it. */
    public EventDefinition opened(String openedAttr, List<Long> openedIds) {
        return new EventDefinition(
                identity,
                probe,
                kind,
                function,
                offset,
                object,
                arguments,
                returnType,
                pairKey,
                format,
                openedAttr,
                openedIds,
                returned,
                demangled);
    }

    @Override
    public String checkpointKey() {
        return "event:" + identity;
    }
}
