package dev.ktrail.journal;

/** Picks the marks that are worth storing. An idle recorder's marks would otherwise be most of what it writes. */
final class MarkPace {
    /** A follower folds related records for a while, and needs marks to see that while end. */
    private static final long LINGER_NS = 3_000_000_000L;

    private static final long LINGERING_STEP_NS = 400_000_000;
    /** Well below the drain's idle interval, so that a mark which a reading held back is stored too. */
    private static final long HEARTBEAT_NS = 2_000_000_000L;

    private long storedNs;
    private long latestNs = Long.MIN_VALUE;

    /** Tells of a record or a fact. */
    void saw(long timeNs) {
        latestNs = Math.max(latestNs, timeNs);
    }

    boolean wants(long markNs) {
        if (storedNs <= latestNs) {
            return markNs > storedNs;
        }
        return markNs - storedNs >= (storedNs <= latestNs + LINGER_NS ? LINGERING_STEP_NS : HEARTBEAT_NS);
    }

    void stored(long markNs) {
        storedNs = markNs;
    }

    long storedNs() {
        return storedNs;
    }

    /** The latest time of any record or fact. */
    long latestNs() {
        return latestNs;
    }
}
