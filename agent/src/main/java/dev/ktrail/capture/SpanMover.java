package dev.ktrail.capture;

import dev.ktrail.format.Batch;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.format.perf.RecordType;
import dev.ktrail.linux.Clocks;
import java.nio.ByteBuffer;
import java.util.function.Consumer;

/**
 * Moves a ring's records into the hand-off: one bulk copy a span, then one walk over the copy that dates, counts and
 * sieves them. It allocates for each span, never for a record. The drain's lock guards it.
 */
final class SpanMover {
    private static final int LOST_COUNT = 16;

    private final Outbox outbox;
    private final Sieve sieve;
    private final CaptureCounters counters;
    private final ByteBuffer scratch;
    private final Consumer<Batch.Records> changes;
    private final PerfRecord record = new PerfRecord();
    private int keptBytes;
    private int keptCount;
    private long firstNs;
    private long lastNs;

    /**
     * @param scratch {@link Batch.Records#MAX_BYTES} in which records that will be dropped are counted
     * @param changes sees each batch of changes before any mark covers it; it must not block
     */
    SpanMover(
            Outbox outbox, Sieve sieve, CaptureCounters counters, ByteBuffer scratch, Consumer<Batch.Records> changes) {
        this.outbox = outbox;
        this.sieve = sieve;
        this.counters = counters;
        this.scratch = scratch;
        this.changes = changes;
    }

    /** Empties the ring up to its {@code passEnd}, and says whether that gave anything to store. */
    boolean move(Ring ring) {
        boolean stored = false;
        long mostFilled = 0;
        while (ring.pendingBytes() > 0) {
            long oldTail = ring.memory.tail();
            stored |= moveSpan(ring);
            mostFilled = Math.max(mostFilled, ring.memory.head() - oldTail);
        }
        if (mostFilled > 0) {
            ring.losses.sawFill(mostFilled, ring.memory.capacity());
        }
        return stored;
    }

    private boolean moveSpan(Ring ring) {
        int length = (int) Math.min(ring.pendingBytes(), Math.min(Batch.Records.MAX_BYTES, ring.memory.capacity()));
        Handoff handoff = outbox.handoff();
        ByteBuffer reserved = sieve.stores(ring.stream) ? handoff.reserve(ring.stream, length) : null;
        ByteBuffer span = reserved != null ? reserved : scratch.limit(length);
        ring.memory.copy(length, span, 0);
        int walked = walk(ring, span);
        if (walked == 0) {
            discardUnreadable(ring);
            return true;
        }
        ring.memory.release(walked);
        if (keptCount == 0) {
            return false;
        }
        long markNs = outbox.markNs();
        long fromNs = firstNs <= lastNs ? Math.max(firstNs, markNs) : markNs;
        Batch.Records records = new Batch.Records(
                ring.stream, ring.cpu, fromNs, Math.max(fromNs, lastNs), keptCount, false, span.limit(keptBytes));
        if (ring.stream == RecordStream.CHANGES) {
            changes.accept(records);
        }
        if (reserved == null) {
            handoff.drop(records);
        } else {
            handoff.commit(records);
        }
        return true;
    }

    /** Closes up the records to keep at the span's start, and returns the length of the whole records seen. */
    private int walk(Ring ring, ByteBuffer span) {
        keptBytes = 0;
        keptCount = 0;
        firstNs = Long.MAX_VALUE;
        lastNs = Long.MIN_VALUE;
        int offset = 0;
        while (record.moveTo(span, offset) && record.size() % Long.BYTES == 0) {
            if (admit(ring, span, offset)) {
                counters.count(record.type());
                if (keptBytes != offset) {
                    span.put(keptBytes, span, offset, record.size());
                }
                keptBytes += record.size();
                keptCount++;
            }
            offset += record.size();
        }
        return offset;
    }

    private boolean admit(Ring ring, ByteBuffer span, int offset) {
        if (!record.wellFormed()) {
            return sieve.stores(ring.stream);
        }
        if (record.type() == RecordType.LOST) {
            ring.losses.sawLostRecord(record.u64(LOST_COUNT));
        }
        long timeNs = record.timeNs();
        ring.losses.sawRecordAt(timeNs);
        if (!sieve.keeps(ring, record, span, offset)) {
            return false;
        }
        firstNs = Math.min(firstNs, timeNs);
        lastNs = Math.max(lastNs, timeNs);
        return true;
    }

    /** An impossible size hides where the next record starts. The head is the only boundary still known. */
    private void discardUnreadable(Ring ring) {
        ring.memory.release(ring.pendingBytes());
        Integer cpu = ring.cpu < 0 ? null : ring.cpu;
        outbox.publish(
                ring.stream,
                new Gap(Gap.Reason.DAMAGED, ring.stream, cpu, null, null, outbox.markNs(), Clocks.monotonicNanos()));
    }
}
