package dev.ktrail.capture;

import dev.ktrail.format.Batch;
import dev.ktrail.format.RecordStream;
import dev.ktrail.linux.PerfRing;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One stream's ring on one CPU, with the events that feed it. The drain's lock guards it. */
final class Ring {
    final RecordStream stream;

    /** -1 for a ring that follows a thread. */
    final int cpu;

    final PerfRing memory;
    final LossLedger losses;

    /** Where the present pass stops reading. */
    long passEnd;

    /** Sorted by id, since the kernel hands ids out in rising order. */
    private final List<Feeder> feeders = new ArrayList<>();

    private @Nullable Feeder lastFound;

    Ring(RecordStream stream, int cpu, PerfRing memory, boolean kernelCountsLoss) {
        this.stream = stream;
        this.cpu = cpu;
        this.memory = memory;
        this.losses = new LossLedger(stream, cpu, feeders, kernelCountsLoss);
    }

    /** The bytes after which a sample or task ring wakes the drain: enough to batch, and early enough to keep up. */
    static int watermark(int capacity) {
        return Math.min(capacity / 4, Batch.Records.MAX_BYTES / 8 * 7);
    }

    long pendingBytes() {
        return passEnd - memory.tail();
    }

    /** How much of that one batch may take. */
    int spanBytes() {
        return (int) Math.min(pendingBytes(), Math.min(Batch.Records.MAX_BYTES, memory.capacity()));
    }

    /** A batch of this ring, ordered no earlier than the last mark. {@code firstNs > lastNs} if no record had a time. */
    Batch.Records batch(long markNs, long firstNs, long lastNs, int count, ByteBuffer bytes) {
        long fromNs = firstNs <= lastNs ? Math.max(firstNs, markNs) : markNs;
        return new Batch.Records(stream, cpu, fromNs, Math.max(fromNs, lastNs), count, false, bytes);
    }

    void add(Feeder feeder) {
        feeders.add(feeder);
    }

    void remove(Feeder feeder) {
        feeders.remove(feeder);
        lastFound = null;
    }

    @Nullable
    Feeder feeder(long id) {
        if (lastFound != null && lastFound.id == id) {
            return lastFound;
        }
        int low = 0;
        int high = feeders.size() - 1;
        while (low <= high) {
            int middle = (low + high) >>> 1;
            Feeder feeder = feeders.get(middle);
            if (feeder.id == id) {
                lastFound = feeder;
                return feeder;
            } else if (feeder.id < id) {
                low = middle + 1;
            } else {
                high = middle - 1;
            }
        }
        return null;
    }
}
