package dev.ktrail.capture;

import dev.ktrail.format.Batch;
import dev.ktrail.format.delta.Delta;
import dev.ktrail.format.delta.DeltaEncoder;
import dev.ktrail.format.perf.RecordType;
import java.nio.ByteBuffer;

/**
 * Moves a flood of samples into the hand-off in their delta coding. Each is read from the ring once, into a window that
 * stays in the cache, and the queues behind the drain carry a few bytes for it. The drain's lock guards it.
 */
final class SamplePacker {
    // The words of a sample. A LOST record has its time in the same one.
    private static final int ID = 1;
    private static final int PID_AND_TID = 3;
    private static final int TIME = 4;
    private static final int LOST_COUNT = 2;
    private static final int LOST_WORDS = 6;

    private static final ByteBuffer DROPPED = ByteBuffer.allocate(0);

    private final Outbox outbox;
    private final Sieve sieve;
    private final CaptureCounters counters;
    private final DeltaEncoder encoder = new DeltaEncoder();
    private final long[] words = new long[DeltaEncoder.WINDOW_WORDS];
    private int keptWords;
    private int keptCount;
    private long firstNs;
    private long lastNs;

    SamplePacker(Outbox outbox, Sieve sieve, CaptureCounters counters) {
        this.outbox = outbox;
        this.sieve = sieve;
        this.counters = counters;
    }

    /** Moves one batch, which ends before any record that is neither a whole sample nor LOST. True if any were stored. */
    boolean move(Ring ring) {
        encoder.begin();
        keptWords = 0;
        keptCount = 0;
        firstNs = Long.MAX_VALUE;
        lastNs = Long.MIN_VALUE;
        for (int left = ring.spanBytes() / Long.BYTES, taken = -1; left > 0 && taken != 0; left -= taken) {
            int end = Math.min(left, words.length);
            ring.memory.copy(end, words);
            taken = walk(ring, end);
            ring.memory.release((long) taken * Long.BYTES);
        }
        if (keptCount > 0) {
            handOff(ring);
        }
        return keptCount > 0;
    }

    private void handOff(Ring ring) {
        Handoff handoff = outbox.handoff();
        Batch.Records records = ring.batch(outbox.markNs(), firstNs, lastNs, keptCount, DROPPED);
        ByteBuffer reserved = handoff.reserve(ring.stream, encoder.length());
        if (reserved == null) {
            handoff.drop(records);
        } else {
            encoder.writeTo(reserved);
            handoff.commit(records.withBytes(reserved, keptWords * Long.BYTES));
        }
    }

    /** Returns how many words of the window it has taken. */
    private int walk(Ring ring, int end) {
        int at = 0;
        while (at < end) {
            int type = (int) words[at];
            int size = Delta.words(words[at]);
            if (size == 0 || size > end - at) {
                break;
            } else if (type == RecordType.SAMPLE) {
                at = takeSamples(ring, at, end, size);
            } else if (type == RecordType.LOST && size == LOST_WORDS) {
                ring.losses.sawLostRecord(words[at + LOST_COUNT]);
                ring.losses.sawRecordAt(words[at + TIME]);
                keep(ring, at, size, 1);
                at += size;
            } else {
                break;
            }
        }
        return at;
    }

    private int takeSamples(Ring ring, int start, int end, int size) {
        Feeder feeder = ring.feeder(words[start + ID]);
        int pid = (int) words[start + PID_AND_TID];
        int tid = (int) (words[start + PID_AND_TID] >>> Integer.SIZE);
        long timeNs = words[start + TIME];
        int count = runLength(words, start, end - size, size, sieve.sameVerdictUntil(feeder, pid, timeNs));
        int next = start + count * size;
        ring.losses.sawRecordAt(words[next - size + TIME]);
        if (sieve.keepsSamples(feeder, pid, tid, timeNs, count)) {
            keep(ring, start, size, count);
        }
        return next;
    }

    /**
     * Counts the samples in a row that differ from the first only in thread, payload and a later time, so that they can
     * be judged together. A flood consists of such runs. The loop is kept this small so that the JIT compiles it early.
     */
    private static int runLength(long[] words, int start, int last, int size, long untilNs) {
        long header = words[start];
        long id = words[start + ID];
        int pid = (int) words[start + PID_AND_TID];
        long latestNs = words[start + TIME];
        int count = 1;
        for (int at = start + size; at <= last; at += size) {
            long timeNs = words[at + TIME];
            if (words[at] != header
                    || words[at + ID] != id
                    || (int) words[at + PID_AND_TID] != pid
                    || timeNs < latestNs
                    || timeNs >= untilNs) {
                break;
            }
            latestNs = timeNs;
            count++;
        }
        return count;
    }

    private void keep(Ring ring, int start, int size, int count) {
        int end = start + count * size;
        counters.count(ring.stream, (int) words[start], count);
        firstNs = Math.min(firstNs, words[start + TIME]);
        lastNs = Math.max(lastNs, words[end - size + TIME]);
        keptWords += end - start;
        keptCount += count;
        encoder.add(words, start, end);
    }
}
