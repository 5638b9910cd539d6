package dev.ktrail.format;

import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.RunStarted;
import java.nio.ByteBuffer;

/**
 * One step of a recording. A run is a {@link RunStart}, then records and notes in any order, cut by marks. All times
 * are CLOCK_MONOTONIC nanoseconds of the run's boot.
 *
 * <p>A batch flagged {@code checkpoint} repeats something older, with its original time, for a reader that has not
 * seen the original. It rebuilds state and is never printed.
 */
public sealed interface Batch {

    /** Ends the previous run, if any, and starts the next. */
    record RunStart(RunStarted run) implements Batch {}

    /**
     * Whole perf records from one ring, as the kernel wrote them.
     *
     * @param firstNs the earliest record time, raised to the last mark if a record came late; a record is ordered by
     *     the larger of this and its own time, so that order never depends on when a reader sees a mark
     * @param lastNs the latest record time, and at least {@code firstNs}
     * @param bytes little-endian, from index 0 to its limit; lent until {@link BatchSink#accept} returns or
     *     {@link BatchSource#next} is called again
     * @param codedFromBytes 0, unless {@code bytes} is the delta coding of that many bytes of records. Only the drain's
     *     samples are coded, on their way to the store; no reader gets such a batch
     */
    record Records(
            RecordStream stream,
            int cpu,
            long firstNs,
            long lastNs,
            int count,
            boolean checkpoint,
            ByteBuffer bytes,
            int codedFromBytes)
            implements Batch {

        /** The most bytes that one batch holds: as many as a frame takes uncompressed, since each batch has a cost. */
        public static final int MAX_BYTES = 1920 << 10;

        public Records(
                RecordStream stream,
                int cpu,
                long firstNs,
                long lastNs,
                int count,
                boolean checkpoint,
                ByteBuffer bytes) {
            this(stream, cpu, firstNs, lastNs, count, checkpoint, bytes, 0);
        }

        public boolean coded() {
            return codedFromBytes > 0;
        }

        /** One that outlasts the loan of these bytes. */
        public Records copy() {
            ByteBuffer own = ByteBuffer.allocate(bytes.limit()).order(bytes.order());
            return withBytes(own.put(0, bytes, 0, own.limit()), codedFromBytes);
        }

        /** The same records, held in other bytes. */
        public Records withBytes(ByteBuffer other, int otherCodedFromBytes) {
            return new Records(stream, cpu, firstNs, lastNs, count, checkpoint, other, otherCodedFromBytes);
        }
    }

    /** A fact, in effect from {@code timeNs}, ahead of its stream's records of that time. */
    record Note(RecordStream stream, long timeNs, boolean checkpoint, Fact fact) implements Batch {}

    /** No later batch of this run, in any stream, is ordered before {@code timeNs}. */
    record Mark(long timeNs) implements Batch {}
}
