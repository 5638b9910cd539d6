package dev.ktrail.format.fact;

import dev.ktrail.format.Blob;

/**
 * How this run's {@link TextBaseline} departs from what the previous run of the same boot left behind. With it, a run
 * is judged without reading the runs before. Both blobs are {@link dev.ktrail.format.ByteRuns}.
 *
 * @param lastKnown the bytes that the previous run last knew, where the baseline has others
 * @param expected the bytes that it expected, where it had found others that nothing explained
 */
public record EarlierText(Blob lastKnown, Blob expected) implements KernelFact {

    @Override
    public String checkpointKey() {
        return "earlier-text";
    }
}
