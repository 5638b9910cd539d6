package dev.ktrail.decode;

import dev.ktrail.format.Batch;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.format.perf.RecordType;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/**
 * Holds what arrived since the last mark and releases it by time, stream, CPU and arrival. The kernel reads the clock
 * before it reserves ring space, so even one ring can be out of order: each ascending stretch is merged on its own.
 */
final class Merger {
    /** Heap that a stretch or a fact is taken to need, besides its records. */
    private static final int ENTRY_BYTES = 128;

    private static final int REUSED_BYTES = 64 << 10;

    /** Takes what the merger releases. */
    interface Output {
        void record(PerfRecord record, Entry from);

        /** May take some of the repeats of the probe hit that was just released. */
        void repeats(Repeats repeats);

        void fact(Fact fact, Entry from);
    }

    /** A fact, or the unread part of an ascending stretch of records. */
    static final class Entry implements Comparable<Entry> {
        final RecordStream stream;
        final int cpu;
        final boolean checkpoint;
        long timeNs;

        private long arrival;
        private @Nullable Fact fact;
        private @Nullable Copy copy;
        private int offset;
        private int end;

        private Entry(RecordStream stream, int cpu, boolean checkpoint, long timeNs) {
            this.stream = stream;
            this.cpu = cpu;
            this.checkpoint = checkpoint;
            this.timeNs = timeNs;
        }

        @Override
        public int compareTo(Entry other) {
            if (timeNs != other.timeNs) {
                return Long.compare(timeNs, other.timeNs);
            }
            if (stream != other.stream) {
                return stream.compareTo(other.stream);
            }
            return cpu != other.cpu ? Integer.compare(cpu, other.cpu) : Long.compare(arrival, other.arrival);
        }
    }

    /**
     * A copy of a batch, cut into its ascending stretches.
     *
     * @param unusedBytes of its buffer, which is held until the last stretch is released
     * @param sound false if some records were malformed, and so left out
     */
    record Split(List<Entry> stretches, int unusedBytes, boolean sound) {}

    /** A batch's records, and how many of its stretches are still pending. */
    private static final class Copy {
        final ByteBuffer bytes;
        int stretches;

        Copy(ByteBuffer bytes) {
            this.bytes = bytes;
        }

        /** A reused buffer can be twice as large as its batch. */
        int unusedBytes() {
            return bytes.capacity() - bytes.limit();
        }
    }

    /** Large copies outlive the young generation, so they are reused; as garbage they would swell the heap. By size. */
    private final Map<Integer, ArrayDeque<ByteBuffer>> spare = new HashMap<>();

    private final PriorityQueue<Entry> pending = new PriorityQueue<>();
    private final PerfRecord released = new PerfRecord();
    private final Repeats repeats = new Repeats();
    private final Output output;
    private long arrivals;
    private long heldBytes;

    Merger(Output output) {
        this.output = output;
    }

    long heldBytes() {
        return heldBytes;
    }

    void add(RecordStream stream, long timeNs, boolean checkpoint, Fact fact) {
        Entry entry = new Entry(stream, Integer.MIN_VALUE, checkpoint, timeNs);
        entry.fact = fact;
        add(entry);
    }

    void add(Split split) {
        for (Entry stretch : split.stretches()) {
            add(stretch);
        }
        heldBytes += split.unusedBytes();
    }

    private void add(Entry entry) {
        entry.arrival = arrivals++;
        pending.add(entry);
        heldBytes += ENTRY_BYTES + entry.end - entry.offset;
    }

    /** The only method that another thread may call. */
    Split split(Batch.Records batch) {
        PerfRecord record = new PerfRecord();
        List<Entry> stretches = new ArrayList<>(1);
        int length = batch.bytes().limit();
        ByteBuffer bytes = buffer(length).put(0, batch.bytes(), 0, length);
        Copy copy = new Copy(bytes);
        boolean sound = true;
        Entry stretch = null;
        long previousNs = 0;
        int offset = 0;
        while (record.moveTo(bytes, offset)) {
            int next = offset + record.size();
            if (record.wellFormed()) {
                long timeNs = Math.max(record.timeNs(), batch.firstNs());
                if (stretch == null || timeNs < previousNs) {
                    stretch = startStretch(batch, copy, offset, timeNs);
                    stretches.add(stretch);
                }
                previousNs = timeNs;
                if (record.type() == RecordType.SAMPLE) {
                    next = endOfRun(bytes, offset, record.size(), timeNs);
                    previousNs = Math.max(timeNs, bytes.getLong(next - record.size() + PerfRecord.SAMPLE_TIME));
                }
                stretch.end = next;
            } else {
                sound = false;
                stretch = null;
            }
            offset = next;
        }
        return new Split(stretches, stretches.isEmpty() ? 0 : copy.unusedBytes(), sound && offset == length);
    }

    /** Where the samples end that have the header of the one at {@code start}, and ascend from {@code startNs}. */
    private static int endOfRun(ByteBuffer bytes, int start, int size, long startNs) {
        long header = bytes.getLong(start);
        long latestNs = startNs;
        int at = start + size;
        for (int last = bytes.limit() - size; at <= last && bytes.getLong(at) == header; at += size) {
            long timeNs = bytes.getLong(at + PerfRecord.SAMPLE_TIME);
            if (timeNs < latestNs) {
                break;
            }
            latestNs = timeNs;
        }
        return at;
    }

    private ByteBuffer buffer(int length) {
        if (length < REUSED_BYTES) {
            return ByteBuffer.allocate(length).order(ByteOrder.LITTLE_ENDIAN);
        }
        int capacity = Integer.highestOneBit(length - 1) << 1;
        ByteBuffer reused;
        synchronized (spare) {
            reused = spare(capacity).poll();
        }
        return (reused != null ? reused : ByteBuffer.allocate(capacity).order(ByteOrder.LITTLE_ENDIAN)).limit(length);
    }

    private ArrayDeque<ByteBuffer> spare(int capacity) {
        return spare.computeIfAbsent(capacity, _ -> new ArrayDeque<>());
    }

    private static Entry startStretch(Batch.Records batch, Copy copy, int offset, long timeNs) {
        Entry stretch = new Entry(batch.stream(), batch.cpu(), batch.checkpoint(), timeNs);
        stretch.copy = copy;
        copy.stretches++;
        stretch.offset = offset;
        return stretch;
    }

    /** Releases everything ordered at or before {@code lastNs}. */
    void releaseThrough(long lastNs) {
        if (pending.isEmpty()) {
            // The flood is over, and a daemon should not keep its memory.
            synchronized (spare) {
                spare.clear();
            }
        }
        while (!pending.isEmpty() && pending.element().timeNs <= lastNs) {
            release(pending.remove(), lastNs);
        }
    }

    /** Releases the earliest entries, mark or no mark, until at most {@code bytes} are held. */
    void shrinkTo(long bytes) {
        while (heldBytes > bytes && !pending.isEmpty()) {
            release(pending.remove(), Long.MAX_VALUE);
        }
    }

    /** Releases the earliest entry's records for as long as it stays the earliest, which spares most heap moves. */
    private void release(Entry entry, long lastNs) {
        Copy copy = entry.copy;
        if (entry.fact != null) {
            output.fact(entry.fact, entry);
        } else if (copy != null) {
            ByteBuffer bytes = copy.bytes;
            PerfRecord record = released;
            Entry rival = pending.peek();
            long unrivalledNs =
                    rival == null ? lastNs : Math.min(lastNs, Math.max(rival.timeNs, Long.MIN_VALUE + 1) - 1);
            while (entry.offset < entry.end && record.moveTo(bytes, entry.offset)) {
                entry.timeNs = Math.max(entry.timeNs, record.timeNs());
                if (entry.timeNs > lastNs || (rival != null && entry.compareTo(rival) > 0)) {
                    pending.add(entry);
                    return;
                }
                int start = entry.offset;
                output.record(record, entry);
                if (entry.stream == RecordStream.SAMPLES
                        && record.type() == RecordType.SAMPLE
                        && entry.timeNs <= unrivalledNs) {
                    repeats.start(bytes, start, record.size(), entry.end, unrivalledNs);
                    output.repeats(repeats);
                    entry.offset = repeats.offset();
                    entry.timeNs = Math.max(entry.timeNs, repeats.timeNs());
                }
                entry.offset += record.size();
                heldBytes -= entry.offset - start;
            }
            if (--copy.stretches == 0 && bytes.capacity() >= REUSED_BYTES) {
                heldBytes -= copy.unusedBytes();
                synchronized (spare) {
                    spare(bytes.capacity()).push(bytes);
                }
            }
        }
        heldBytes -= ENTRY_BYTES;
    }
}
