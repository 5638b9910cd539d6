package dev.ktrail.format.fact;

import dev.ktrail.format.Blob;
import dev.ktrail.format.RecordStream;

/**
 * The kernel image's code, read twice some time apart and stored as its differences from the run's
 * {@link TextBaseline}. None is published while nothing changes. Both blobs are {@link dev.ktrail.format.ByteRuns}.
 *
 * @param read from the start of the first reading to the end of the second
 * @param differences the bytes that were not the baseline's in the second reading
 * @param unsteady the bytes on which the two readings disagree
 * @param afterGap whether the recorder may have missed pokes since the scan before
 * @param era how many scans of this run have been {@code afterGap}
 */
public record TextScan(ReadTime read, Blob differences, Blob unsteady, boolean afterGap, int era)
        implements KernelFact {
    /** A poke's record is written while the poke is under way. A site is not judged this soon after one. */
    public static final long SETTLE_NS = 1_000_000_000;

    /** A scan that took effect this long after it began is not judged at all, so pokes need no longer memory. */
    public static final long MAX_AGE_NS = 120_000_000_000L;

    private static final int ERAS_KEPT = 8;

    /** A checkpoint makes up for pruning, and {@link EarlierText} for the time between runs. */
    public static boolean missesPokes(Gap gap) {
        return gap.affects(RecordStream.CHANGES)
                && gap.probe() == null
                && gap.reason() != Gap.Reason.PRUNED
                && gap.reason() != Gap.Reason.NOT_RUNNING;
    }

    /** Keeps the scans on both sides of recent gaps, which tell what changed within a gap from what did not. */
    @Override
    public String checkpointKey() {
        return "text-scan:" + Math.floorMod(era, ERAS_KEPT) + (afterGap ? ":first" : ":last");
    }
}
