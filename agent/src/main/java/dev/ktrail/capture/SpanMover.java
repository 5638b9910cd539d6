package dev.ktrail.capture;

import dev.ktrail.format.Batch;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.format.perf.RecordType;
import dev.ktrail.linux.Clocks;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Moves a ring's records into the hand-off: one bulk copy a span, then one walk over the copy that dates, counts and
 * sieves them. A flood of samples goes through the {@link SamplePacker} instead. It allocates for each span, never for a
 * record. The drain's lock guards it.
 */
final class SpanMover {
    private static final int LOST_COUNT = 16;

    /** Fewer bytes of samples are left for the store to code. */
    private static final int FLOOD_BYTES = 16 << 10;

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
    private @Nullable SamplePacker packer;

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

    /** Reads towards the ring's {@code passEnd} until no more than {@code leaveBytes} remain; true if any were stored. */
    boolean move(Ring ring, int leaveBytes) {
        boolean stored = false;
        long mostFilled = 0;
        while (ring.pendingBytes() > leaveBytes) {
            long oldTail = ring.memory.tail();
            if (ring.stream == RecordStream.SAMPLES && ring.pendingBytes() >= FLOOD_BYTES) {
                packer = packer == null ? new SamplePacker(outbox, sieve, counters) : packer;
                stored |= packer.move(ring);
            }
            if (ring.memory.tail() == oldTail) {
                stored |= moveSpan(ring);
            }
            mostFilled = Math.max(mostFilled, ring.memory.head() - oldTail);
        }
        if (mostFilled > 0) {
            ring.losses.sawFill(mostFilled, ring.memory.capacity());
        }
        return stored;
    }

    private boolean moveSpan(Ring ring) {
        int length = ring.spanBytes();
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
        Batch.Records records = ring.batch(outbox.markNs(), firstNs, lastNs, keptCount, span.limit(keptBytes));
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
            boolean kept;
            if (!record.wellFormed()) {
                kept = sieve.stores(ring.stream);
            } else {
                long timeNs = record.timeNs();
                boolean hit = record.type() == RecordType.SAMPLE && ring.stream == RecordStream.SAMPLES;
                kept = hit
                        ? sieve.keepsSamples(ring.feeder(record.id()), record.pid(), record.tid(), timeNs, 1)
                        : keepsOther(ring, span, offset);
                ring.losses.sawRecordAt(timeNs);
                firstNs = kept ? Math.min(firstNs, timeNs) : firstNs;
                lastNs = kept ? Math.max(lastNs, timeNs) : lastNs;
            }
            if (kept) {
                counters.count(ring.stream, record.type(), 1);
                keep(span, offset);
            }
            offset += record.size();
        }
        return offset;
    }

    private boolean keepsOther(Ring ring, ByteBuffer span, int offset) {
        if (record.type() == RecordType.LOST) {
            ring.losses.sawLostRecord(record.u64(LOST_COUNT));
        }
        return ring.stream != RecordStream.TASKS || sieve.keepsTask(ring, record, span, offset);
    }

    private void keep(ByteBuffer span, int offset) {
        if (keptBytes != offset) {
            span.put(keptBytes, span, offset, record.size());
        }
        keptBytes += record.size();
        keptCount++;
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
