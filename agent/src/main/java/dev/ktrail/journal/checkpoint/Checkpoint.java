package dev.ktrail.journal.checkpoint;

import dev.ktrail.format.Batch;
import dev.ktrail.format.BatchSink;
import dev.ktrail.format.Recent;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.ClockPair;
import dev.ktrail.format.fact.HookInventory;
import dev.ktrail.format.fact.ModelState;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.format.perf.PerfRecord;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Follows one stream of a run, and can at any moment repeat what a reader needs who has seen none of it. CPUs' batches
 * arrive out of order, so items wait for a mark before they are judged; those still waiting are repeated as they are.
 * In a run that stores its model's state, everything since the latest {@link ModelState} waits.
 */
public final class Checkpoint implements BatchSink {
    private static final int MAX_WAITING = 200_000;
    private static final int MAX_WAITING_READINGS = 1000;
    private static final int MAX_KEYS = 1 << 16;
    /** Older clock pairs date the older records of the checkpoint. */
    private static final int CLOCKS_KEPT = 32;

    private static final long FIRST_OF_ITS_TIME = -1;
    private static final int BATCH_BYTES = 256 << 10;

    private final RecordStream stream;
    private final @Nullable Compactor compactor;
    private final Recent<String, Kept> latest = new Recent<>(MAX_KEYS);
    private final PriorityQueue<Kept> waiting = new PriorityQueue<>();
    private long arrivals;
    private long clocks;
    private int waitingReadings;
    private long resumeNs = Long.MAX_VALUE;

    public Checkpoint(RecordStream stream) {
        this.stream = stream;
        this.compactor = switch (stream) {
            case CHANGES -> new ChangeCompactor();
            case TASKS -> new TaskCompactor();
            case SAMPLES -> null;
        };
    }

    public Checkpoint(RecordStream stream, RunStarted run) {
        this(stream);
        if (stream == RecordStream.CHANGES && run.isTracking()) {
            resumeNs = run.monoNs();
        }
    }

    @Override
    public void accept(Batch batch) {
        if (batch instanceof Batch.Records records && compactor != null) {
            add(records);
        } else if (batch instanceof Batch.Note note && note.fact() instanceof ModelState state) {
            resumeNs = state.asOfNs();
            latest.put(state.checkpointKey(), Kept.fact(resumeNs, FIRST_OF_ITS_TIME, state));
        } else if (batch instanceof Batch.Note note) {
            waiting.add(Kept.fact(note.timeNs(), arrivals++, note.fact()));
            waitingReadings += note.fact() instanceof HookInventory ? 1 : 0;
        } else if (batch instanceof Batch.Mark mark) {
            long beforeNs = Math.min(mark.timeNs(), resumeNs);
            while (!waiting.isEmpty() && waiting.element().timeNs < beforeNs) {
                fold(waiting.remove());
            }
            if (compactor != null) {
                compactor.advance(beforeNs);
            }
        }
        while (waiting.size() > MAX_WAITING || waitingReadings > MAX_WAITING_READINGS) {
            if (waiting.element().timeNs >= resumeNs) {
                // A state is no use without all that followed it.
                latest.values().removeIf(kept -> kept.fact instanceof ModelState);
                resumeNs = Long.MAX_VALUE;
            }
            fold(waiting.remove());
        }
    }

    /** Gives the facts, oldest first, and then each CPU's records, all with their original times. */
    public void replay(BatchSink sink) {
        Set<Kept> items = new HashSet<>(latest.values());
        items.addAll(waiting);
        if (compactor != null) {
            compactor.collect(items);
        }
        List<Kept> ordered = new ArrayList<>(items);
        Collections.sort(ordered);
        Map<Integer, List<Kept>> byCpu = new TreeMap<>();
        for (Kept item : ordered) {
            if (item.fact != null) {
                sink.accept(new Batch.Note(stream, item.timeNs, true, item.fact));
            } else {
                byCpu.computeIfAbsent(item.cpu, cpu -> new ArrayList<>()).add(item);
            }
        }
        for (List<Kept> records : byCpu.values()) {
            replayRecords(records, sink);
        }
    }

    private void add(Batch.Records batch) {
        PerfRecord record = new PerfRecord();
        for (int offset = 0; record.moveTo(batch.bytes(), offset); offset += record.size()) {
            if (record.wellFormed()) {
                long timeNs = Math.max(record.timeNs(), batch.firstNs());
                Kept item = Kept.record(timeNs, batch.cpu(), arrivals++, record.copy(0, record.size()));
                item.repeated = batch.checkpoint();
                waiting.add(item);
            }
        }
    }

    private void fold(Kept item) {
        waitingReadings -= item.fact instanceof HookInventory ? 1 : 0;
        String key = item.fact == null ? null : item.fact.checkpointKey();
        if (key != null) {
            latest.put(item.fact instanceof ClockPair ? key + clocks++ % CLOCKS_KEPT : key, item);
        }
        if (compactor != null) {
            compactor.fold(item);
        }
    }

    private void replayRecords(List<Kept> records, BatchSink sink) {
        for (int first = 0, end = 0; first < records.size(); first = end) {
            int size = 0;
            while (end < records.size() && size < BATCH_BYTES) {
                size += records.get(end++).bytes.length;
            }
            ByteBuffer bytes = ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN);
            for (Kept record : records.subList(first, end)) {
                bytes.put(record.bytes);
            }
            Kept head = records.get(first);
            sink.accept(new Batch.Records(
                    stream, head.cpu, head.timeNs, records.get(end - 1).timeNs, end - first, true, bytes.flip()));
        }
    }
}
