package dev.ktrail.linux;

import java.time.Instant;
import java.util.concurrent.TimeUnit;

/** The clock of perf records, and the wall clock. Both go through the vDSO. */
public final class Clocks {
    private Clocks() {}

    /** CLOCK_MONOTONIC, which is what HotSpot's {@code nanoTime} reads on Linux, with no offset. */
    public static long monotonicNanos() {
        return System.nanoTime();
    }

    /** CLOCK_REALTIME, in nanoseconds since the epoch. */
    public static long wallNanos() {
        Instant now = Instant.now();
        return TimeUnit.SECONDS.toNanos(now.getEpochSecond()) + now.getNano();
    }
}
