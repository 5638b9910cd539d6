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
        List<Long> ids)
        implements ProbeFact {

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
     * A value in a register or a constant; with neither, it is in memory and unknown.
     *
     * @param register the bit in {@code sample_regs_intr}
     */
    public record Argument(
            String name,
            ValueType type,
            @Nullable Integer register,
            @Nullable Long constant) {}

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
                openedIds);
    }

    @Override
    public String checkpointKey() {
        return "event:" + identity;
    }
}
