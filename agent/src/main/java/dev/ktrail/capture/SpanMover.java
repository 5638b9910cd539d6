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
    private static final int SAMPLE_ID = 8;
    private static final int SAMPLE_PID = 24;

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
    private long runLastNs;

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
            int count = 1;
            boolean kept;
            if (!record.wellFormed()) {
                kept = sieve.stores(ring.stream);
            } else {
                long timeNs = record.timeNs();
                runLastNs = timeNs;
                if (record.type() == RecordType.SAMPLE && ring.stream == RecordStream.SAMPLES) {
                    Feeder feeder = ring.feeder(record.id());
                    count = runLength(span, offset, timeNs, sieve.sameVerdictUntil(feeder, record));
                    kept = sieve.keepsSamples(feeder, record, count);
                } else {
                    kept = keepsOther(ring, span, offset);
                }
                ring.losses.sawRecordAt(runLastNs);
                firstNs = kept ? Math.min(firstNs, timeNs) : firstNs;
                lastNs = kept ? Math.max(lastNs, runLastNs) : lastNs;
            }
            if (kept) {
                counters.count(ring.stream, record.type(), count);
                keep(span, offset, count);
            }
            offset += count * record.size();
        }
        return offset;
    }

    /**
     * Counts the samples in a row that differ from the present one only in thread, payload and a later time, so that
     * they can be judged together. A flood consists of such runs. The loop is kept this small so that the JIT compiles
     * it within the first spans.
     */
    private int runLength(ByteBuffer span, int start, long startNs, long untilNs) {
        int size = record.size();
        long header = span.getLong(start);
        long id = record.id();
        int pid = record.pid();
        long latestNs = startNs;
        int count = 1;
        for (int at = start + size, last = span.limit() - size; at <= last; at += size) {
            long timeNs = span.getLong(at + PerfRecord.SAMPLE_TIME);
            if (span.getLong(at) != header
                    || span.getLong(at + SAMPLE_ID) != id
                    || span.getInt(at + SAMPLE_PID) != pid
                    || timeNs < latestNs
                    || timeNs >= untilNs) {
                break;
            }
            latestNs = timeNs;
            count++;
        }
        runLastNs = latestNs;
        return count;
    }

    private boolean keepsOther(Ring ring, ByteBuffer span, int offset) {
        if (record.type() == RecordType.LOST) {
            ring.losses.sawLostRecord(record.u64(LOST_COUNT));
        }
        return ring.stream != RecordStream.TASKS || sieve.keepsTask(ring, record, span, offset);
    }

    private void keep(ByteBuffer span, int offset, int count) {
        int bytes = count * record.size();
        if (keptBytes != offset) {
            span.put(keptBytes, span, offset, bytes);
        }
        keptBytes += bytes;
        keptCount += count;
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
