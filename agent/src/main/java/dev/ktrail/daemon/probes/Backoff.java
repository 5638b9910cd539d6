package dev.ktrail.daemon.probes;

import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** When to try again: twice as late after each trouble that follows soon on the last. */
final class Backoff {
    private static final long MAX_NS = TimeUnit.MINUTES.toNanos(5);
    private static final long FORGIVEN_AFTER_NS = TimeUnit.MINUTES.toNanos(1);

    private final long firstNs;
    private long delayNs;
    private long untilNs;

    Backoff(Duration first) {
        firstNs = first.toNanos();
    }

    /** Starts a wait, and returns its length. */
    long trouble(long nowNs) {
        delayNs = delayNs == 0 || nowNs - untilNs > FORGIVEN_AFTER_NS ? firstNs : Math.min(2 * delayNs, MAX_NS);
        untilNs = nowNs + delayNs;
        return delayNs;
    }

    boolean waiting(long nowNs) {
        return delayNs != 0 && nowNs < untilNs;
    }
}
