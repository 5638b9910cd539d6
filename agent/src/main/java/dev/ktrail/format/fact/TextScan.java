package dev.ktrail.format.fact;

import dev.ktrail.format.Blob;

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
    private static final int ERAS_KEPT = 8;

    /** Keeps the scans on both sides of recent gaps, which tell what changed within a gap from what did not. */
    @Override
    public String checkpointKey() {
        return "text-scan:" + Math.floorMod(era, ERAS_KEPT) + (afterGap ? ":first" : ":last");
    }
}
