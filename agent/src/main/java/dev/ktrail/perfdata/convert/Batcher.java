package dev.ktrail.perfdata.convert;

import dev.ktrail.format.Batch;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.perfdata.file.Bytes;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Packs transcoded records into batches. A file does not say when it starts, so batches wait here until the earliest
 * record is known; a time of 0 stands for that start, and later for the latest mark.
 */
public final class Batcher {
    private static final int BATCH_BYTES = 128 << 10;
    /** Heap that a waiting batch is taken to need, besides its records. */
    private static final int OVERHEAD_BYTES = 128;

    private final Set<RecordStream> wanted;
    private final Deque<Batch> ready = new ArrayDeque<>();
    private final Bytes open = new Bytes();
    private RecordStream stream = RecordStream.CHANGES;
    private int cpu;
    private boolean checkpoint;
    private int count;
    private long firstNs;
    private long lastNs;
    private long queuedBytes;
    private long markNs;
    private long floorNs;
    private boolean started;

    public Batcher(Set<RecordStream> wanted) {
        this.wanted = wanted;
    }

    /** What perf made up describes the state before the recording, as a checkpoint does. */
    void add(RecordStream to, Stamp stamp, Bytes record) {
        if (!wanted.contains(to)) {
            return;
        }
        boolean state = stamp.synthesised();
        int from = state ? -1 : stamp.cpu;
        if (count == 0 || to != stream || from != cpu || state != checkpoint || open.size() >= BATCH_BYTES) {
            flush();
            stream = to;
            cpu = from;
            checkpoint = state;
            firstNs = stamp.timeNs;
            lastNs = stamp.timeNs;
        }
        firstNs = Math.min(firstNs, stamp.timeNs);
        lastNs = Math.max(lastNs, stamp.timeNs);
        open.put(record.content(), 0, record.size());
        count++;
    }

    void note(RecordStream to, long timeNs, Fact fact) {
        if (wanted.contains(to)) {
            ready.add(new Batch.Note(to, timeNs, false, fact));
            queuedBytes += OVERHEAD_BYTES;
        }
    }

    void mark(long timeNs) {
        if (timeNs > markNs) {
            flush();
            markNs = timeNs;
            ready.add(new Batch.Mark(timeNs));
        }
    }

    long markNs() {
        return markNs;
    }

    /** How much has been queued since the beginning. */
    long queuedBytes() {
        return queuedBytes;
    }

    boolean started() {
        return started;
    }

    /** Lets the batches out, after the run's start and the facts that hold from then. */
    void start(RunStarted run, List<Fact> context) {
        started = true;
        floorNs = run.monoNs();
        markNs = floorNs;
        for (Fact fact : context.reversed()) {
            ready.addFirst(new Batch.Note(RecordStream.CHANGES, 0, false, fact));
        }
        ready.addFirst(new Batch.RunStart(run));
    }

    public @Nullable Batch poll() {
        Batch batch = started ? ready.poll() : null;
        if (batch instanceof Batch.Mark mark) {
            floorNs = mark.timeNs();
        } else if (batch instanceof Batch.Note note && note.timeNs() < floorNs) {
            return new Batch.Note(note.stream(), floorNs, false, note.fact());
        } else if (batch instanceof Batch.Records late && late.firstNs() < floorNs) {
            long endNs = Math.max(floorNs, late.lastNs());
            return new Batch.Records(
                    late.stream(), late.cpu(), floorNs, endNs, late.count(), late.checkpoint(), late.bytes());
        }
        return batch;
    }

    void flush() {
        if (count > 0) {
            ByteBuffer bytes = ByteBuffer.wrap(open.toArray()).order(ByteOrder.LITTLE_ENDIAN);
            ready.add(new Batch.Records(stream, cpu, firstNs, lastNs, count, checkpoint, bytes));
            queuedBytes += open.size() + OVERHEAD_BYTES;
            open.clear();
            count = 0;
        }
    }
}
