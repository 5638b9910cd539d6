package dev.ktrail.capture;

import java.util.concurrent.atomic.AtomicLong;

/** Counts one probe's hits, and notices when there are too many in a second. The drain writes; any thread reads. */
public final class Hits {
    private static final long SECOND_NS = 1_000_000_000;

    /** Rings are read one after another, so hits of a few neighbouring seconds arrive mixed. */
    private static final int SECONDS = 4;

    private final String probe;
    private final Runnable onExcess;
    private final AtomicLong recorded = new AtomicLong();
    private final long[] second = new long[SECONDS];
    private final long[] firedIn = new long[SECONDS];
    private volatile long maxRate;
    private volatile boolean excessive;

    /** @param onExcess run by the drain when the rate is first exceeded; it must not block */
    public Hits(String probe, Runnable onExcess) {
        this.probe = probe;
        this.onExcess = onExcess;
    }

    public String probe() {
        return probe;
    }

    /** The hits that were in scope. */
    public long recorded() {
        return recorded.get();
    }

    /** Sets the most hits in a second, where 0 is no limit, and forgets an earlier excess. */
    public void limit(long hitsPerSecond) {
        maxRate = hitsPerSecond;
        excessive = false;
    }

    public boolean excessive() {
        return excessive;
    }

    /** Where the second ends in which a hit at this time counts. */
    static long endOfSecond(long timeNs) {
        return (timeNs / SECOND_NS + 1) * SECOND_NS;
    }

    void record(int count) {
        recorded.lazySet(recorded.get() + count);
    }

    /** Counts towards the rate. A hit slows its process whether or not it is in scope. */
    void fired(long timeNs, long count) {
        long limit = maxRate;
        if (limit == 0) {
            return;
        }
        long now = timeNs / SECOND_NS;
        int slot = (int) now & (SECONDS - 1);
        if (second[slot] != now) {
            second[slot] = now;
            firedIn[slot] = 0;
        }
        firedIn[slot] += count;
        if (firedIn[slot] > limit && !excessive) {
            excessive = true;
            onExcess.run();
        }
    }

    /** Hits that found the ring full, taken as spread evenly over the gap. */
    void lost(long count, long fromNs, long toNs) {
        fired(toNs, (long) (count / Math.max(1, (toNs - fromNs) / (double) SECOND_NS)));
    }
}
