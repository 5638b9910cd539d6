package dev.ktrail.format.fact;

import dev.ktrail.format.RecordStream;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A stretch in which the recording may have missed something. One that lasts is published twice, open and then closed,
 * with the same {@link #identity}. Gaps are the only account of loss: their counts add up to the records lost.
 *
 * @param stream null if it affects all
 * @param cpu null if it affects all
 * @param probe null unless it affects one probe alone
 * @param count records lost, or null if unknown
 * @param fromNs monotonic time in the current run's boot, or null if unknown
 * @param toNs null while open
 */
public record Gap(
        Reason reason,
        @Nullable RecordStream stream,
        @Nullable Integer cpu,
        @Nullable String probe,
        @Nullable Long count,
        @Nullable Long fromNs,
        @Nullable Long toNs)
        implements RunFact {

    /** Why records are missing. */
    public enum Reason {
        RING_FULL,
        HANDOFF_FULL,
        STORE_FAILED,
        CPU_OFFLINE,
        NOT_RUNNING,
        RATE_LIMITED,
        PAUSED,
        DAMAGED,
        PRUNED;

        /** The spelling in output and metrics. */
        public String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    public Gap closedAt(long timeNs, @Nullable Long lost) {
        return new Gap(reason, stream, cpu, probe, lost, fromNs, timeNs);
    }

    public boolean affects(RecordStream other) {
        return stream == null || stream == other;
    }

    /** The same for the open and the closed form of one gap. */
    public String identity() {
        return checkpointKey() + ":" + fromNs;
    }

    /** Keeps the latest gap of each kind, which bounds a checkpoint and includes every open gap. */
    @Override
    public String checkpointKey() {
        return "gap:" + reason + ":" + stream + ":" + cpu + ":" + probe;
    }
}
