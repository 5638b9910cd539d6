package dev.ktrail.model.calls;

import java.util.ArrayList;
import java.util.List;
import org.HdrHistogram.Histogram;

/** The durations of a function's calls, in nanoseconds. Percentiles are within 1%; the rest is exact. */
public final class Latency {
    private static final int SIGNIFICANT_DIGITS = 2;
    /** Over thirty years; only a forged recording has more, and the histogram could not hold it. */
    private static final long MAX_NS = 1L << 60;

    /** The calls that took from {@code fromNs} up to, but not including, {@code toNs}. */
    public record Bucket(long fromNs, long toNs, long count) {}

    private final Histogram histogram = new Histogram(SIGNIFICANT_DIGITS);
    private final long[] byPowerOfTwo = new long[Long.SIZE];
    private long minNs = Long.MAX_VALUE;
    private long maxNs;
    private long totalNs;

    void add(long durationNs) {
        long nanos = Math.clamp(durationNs, 0, MAX_NS);
        histogram.recordValue(nanos);
        byPowerOfTwo[powerOfTwo(nanos)]++;
        minNs = Math.min(minNs, nanos);
        maxNs = Math.max(maxNs, nanos);
        totalNs += nanos;
    }

    public long calls() {
        return histogram.getTotalCount();
    }

    public long minNs() {
        return minNs;
    }

    public long maxNs() {
        return maxNs;
    }

    public long meanNs() {
        return totalNs / calls();
    }

    public long percentileNs(double percent) {
        return Math.clamp(histogram.getValueAtPercentile(percent), minNs, maxNs);
    }

    /** Power-of-two buckets from the shortest call to the longest, empty ones included. */
    public List<Bucket> buckets() {
        List<Bucket> buckets = new ArrayList<>();
        for (int power = powerOfTwo(minNs); power <= powerOfTwo(maxNs); power++) {
            buckets.add(new Bucket((1L << power) >> 1, 1L << power, byPowerOfTwo[power]));
        }
        return buckets;
    }

    private static int powerOfTwo(long nanos) {
        return Long.SIZE - Long.numberOfLeadingZeros(nanos);
    }
}
