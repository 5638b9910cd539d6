package dev.ktrail.decode;

/** A half-open range of wall-clock nanoseconds. */
public record TimeRange(long sinceNs, long untilNs) {
    public static final TimeRange ALL = new TimeRange(Long.MIN_VALUE, Long.MAX_VALUE);

    public boolean contains(long wallNs) {
        return wallNs >= sinceNs && wallNs < untilNs;
    }
}
