package dev.ktrail.daemon;

import java.time.Duration;
import java.util.List;
import java.util.function.LongSupplier;

/**
 * Gives back the memory that a storm took. An idle recorder allocates so little that the JVM would otherwise never
 * collect it. The control thread calls it.
 */
public final class HeapTrimmer {
    private static final long SLACK_BYTES = 16 << 20;

    /**
     * After the last change: once its events are out, once a saved state has let the checkpoint drop its pokes, and once
     * the model has forgotten when each byte was poked.
     */
    private static final List<Duration> DELAYS =
            List.of(Duration.ofSeconds(15), Duration.ofSeconds(60), Duration.ofSeconds(160));

    private final LongSupplier heapBytes;
    private final Runnable collector;
    private long restingBytes;
    private long peakBytes;
    private long busyNs;
    private int rounds = DELAYS.size();

    public HeapTrimmer() {
        this(Runtime.getRuntime()::totalMemory, System::gc);
    }

    /** @param heapBytes what the JVM has taken from the system */
    HeapTrimmer(LongSupplier heapBytes, Runnable collector) {
        this.heapBytes = heapBytes;
        this.collector = collector;
        restingBytes = heapBytes.getAsLong();
        peakBytes = restingBytes;
    }

    /** @param busy whether the model is still at work */
    public void tick(long nowNs, boolean busy) {
        long bytes = heapBytes.getAsLong();
        if (bytes > peakBytes && bytes > restingBytes + SLACK_BYTES) {
            rounds = 0;
        }
        if (bytes > peakBytes || busy) {
            busyNs = nowNs;
            peakBytes = Math.max(peakBytes, bytes);
        }
        if (rounds < DELAYS.size() && nowNs - busyNs >= DELAYS.get(rounds).toNanos()) {
            collector.run();
            peakBytes = heapBytes.getAsLong();
            restingBytes = ++rounds == DELAYS.size() ? peakBytes : Math.min(restingBytes, peakBytes);
        }
    }
}
