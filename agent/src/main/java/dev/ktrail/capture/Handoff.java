package dev.ktrail.capture;

import dev.ktrail.format.Batch;
import dev.ktrail.format.BatchSink;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.linux.ErrnoException;
import dev.ktrail.linux.Mapping;
import dev.ktrail.worker.Job;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A bounded queue of batches whose producers never wait: what does not fit is dropped, and a gap that counts it goes
 * ahead of the next mark. Samples may fill less of it than tasks, and tasks less than changes.
 *
 * <p>Any thread may put notes. Records and marks come from one thread at a time, and one thread takes. Record bytes lie
 * in a circular off-heap buffer that restarts whenever it is empty, so a consumer that keeps up touches little of it.
 */
public final class Handoff implements AutoCloseable {
    private static final int MAX_ENTRIES = 1 << 17;
    private static final int RESIDENT_BYTES = 1 << 20;
    private static final int MARKS_UNTIL_TRIM = 10;

    /** An idle recorder's marks come more often, so this wakes nobody while all is well. */
    private static final Duration LONGEST_WAIT = Duration.ofSeconds(5);

    private record Entry(Batch batch, long end) {}

    private final Mapping mapping;
    private final ByteBuffer memory;
    private final Consumer<Fact> observer;
    private final Consumer<Gap> losses;
    private final ArrayDeque<Entry> entries = new ArrayDeque<>();
    private final Dropped[] untold = Dropped.forEachStream();
    private final Dropped[] unqueued = Dropped.forEachStream();
    private Batch.@Nullable Mark withheld;
    private long addedWithGap = -1;
    private long head;
    private long tail;
    private long reservedAt;
    private int marksUntilTrim;
    private long added;
    private long delivered;
    private boolean finished;

    /**
     * Both consumers are called under this queue's lock, and must not block.
     *
     * @param observer hears every fact that is put, stored or not
     * @param losses hears the gaps for what this queue has dropped
     */
    public Handoff(int capacityBytes, Consumer<Fact> observer, Consumer<Gap> losses) throws ErrnoException {
        this.mapping = Mapping.anonymous(capacityBytes);
        this.memory = mapping.buffer();
        this.observer = observer;
        this.losses = losses;
    }

    /** Queues any batch, copying its bytes. */
    public synchronized void put(Batch batch) {
        if (batch instanceof Batch.Records records) {
            copy(records);
        } else if (batch instanceof Batch.Note note) {
            note(note);
        } else if (batch instanceof Batch.Mark mark) {
            mark(mark);
        } else {
            add(batch, -1);
        }
    }

    /** Room for the next records, or null if their stream's share is used up. An unused reservation just lapses. */
    synchronized @Nullable ByteBuffer reserve(RecordStream stream, int length) {
        int capacity = memory.capacity();
        if (head == tail) {
            head = 0;
            tail = 0;
        }
        int offset = (int) (head % capacity);
        reservedAt = length <= capacity - offset ? head : head + capacity - offset;
        if (reservedAt + length - tail > share(stream, capacity) || entries.size() >= share(stream, MAX_ENTRIES)) {
            return null;
        }
        offset = (int) (reservedAt % capacity);
        if (offset + length > RESIDENT_BYTES) {
            marksUntilTrim = MARKS_UNTIL_TRIM;
        }
        return memory.slice(offset, length).order(ByteOrder.LITTLE_ENDIAN);
    }

    /** Queues records whose bytes are the start of the last reservation. */
    synchronized void commit(Batch.Records records) {
        head = reservedAt + records.bytes().limit();
        add(records, head);
    }

    /** Accounts for records that got no reservation. */
    synchronized void drop(Batch.Records records) {
        untold[records.stream().ordinal()].add(records.count(), records.firstNs(), records.lastNs());
    }

    private static long share(RecordStream stream, long whole) {
        return switch (stream) {
            case CHANGES -> whole;
            case TASKS -> whole * 3 / 4;
            case SAMPLES -> whole * 2 / 3;
        };
    }

    private void copy(Batch.Records records) {
        int length = records.bytes().limit();
        ByteBuffer bytes = reserve(records.stream(), length);
        if (bytes == null) {
            drop(records);
            return;
        }
        commit(records.withBytes(bytes.put(0, records.bytes(), 0, length), records.codedFromBytes()));
    }

    private void note(Batch.Note note) {
        observer.accept(note.fact());
        if (roomForNotes()) {
            add(note, -1);
        } else {
            long lost = note.fact() instanceof Gap gap && gap.count() != null ? gap.count() : 0;
            untold[note.stream().ordinal()].add(lost, note.timeNs(), note.timeNs());
        }
    }

    private boolean roomForNotes() {
        return entries.size() < 2 * MAX_ENTRIES;
    }

    private void mark(Batch.Mark mark) {
        for (Dropped loss : untold) {
            if (loss.any) {
                Gap gap = loss.takeGap();
                losses.accept(gap);
                unqueued[loss.stream.ordinal()].add(loss.count, loss.fromNs, loss.toNs);
            }
        }
        // A consumer that hangs for hours is owed one more gap, and not one for each mark.
        withheld = added == addedWithGap && !entries.isEmpty() ? mark : null;
        if (withheld == null) {
            queueMark(mark);
        }
    }

    private void queueMark(Batch.Mark mark) {
        for (Dropped loss : unqueued) {
            if (loss.any && roomForNotes()) {
                add(new Batch.Note(loss.stream, mark.timeNs(), false, loss.takeGap()), -1);
                addedWithGap = added + 1;
            }
        }
        if (!entries.isEmpty() && entries.getLast().batch() instanceof Batch.Mark) {
            entries.removeLast();
            added--;
        }
        add(mark, -1);
        if (head == tail && marksUntilTrim > 0 && --marksUntilTrim == 0) {
            mapping.discardFrom(RESIDENT_BYTES);
        }
    }

    private void add(Batch batch, long end) {
        entries.add(new Entry(batch, end));
        added++;
        notifyAll();
    }

    /** Lets the job of {@link #deliveringTo} end once the queue is empty. */
    public synchronized void finish() {
        if (withheld != null) {
            queueMark(withheld);
            withheld = null;
        }
        finished = true;
        notifyAll();
    }

    /** How many batches have been queued, to be given to {@link #awaitDelivery}. */
    public synchronized long queued() {
        return added;
    }

    /** Waits until that many have been delivered, or until {@link #finish}. False if the time ran out first. */
    public synchronized boolean awaitDelivery(long wanted, Duration timeout) throws InterruptedException {
        long endNs = System.nanoTime() + timeout.toNanos();
        while (delivered < wanted && !finished && System.nanoTime() < endNs) {
            TimeUnit.NANOSECONDS.timedWait(this, endNs - System.nanoTime());
        }
        return delivered >= wanted || finished;
    }

    /**
     * Gives every batch to {@code sink}, waiting for more until {@link #finish}.
     *
     * @param atEnd run after the last one
     */
    public Job deliveringTo(BatchSink sink, Runnable atEnd) {
        return new Job() {
            private @Nullable Entry taken;

            @Override
            public Duration longestWait() {
                return LONGEST_WAIT;
            }

            @Override
            public boolean await() throws InterruptedException {
                synchronized (Handoff.this) {
                    taken = take(taken);
                    return taken != null || !finished;
                }
            }

            @Override
            public void step() {
                if (taken != null) {
                    sink.accept(taken.batch());
                }
            }

            @Override
            public void finish() {
                atEnd.run();
            }

            @Override
            public void release() {
                Handoff.this.finish();
            }
        };
    }

    @SuppressWarnings("WaitNotInLoop") // The worker's loop is around it.
    private synchronized @Nullable Entry take(@Nullable Entry done) throws InterruptedException {
        if (done != null) {
            tail = done.end() < 0 ? tail : done.end();
            delivered++;
            notifyAll();
        }
        if (entries.isEmpty() && !finished) {
            wait(LONGEST_WAIT.toMillis());
        }
        return entries.poll();
    }

    @Override
    public void close() {
        mapping.close();
    }

    /** What one stream has lost. */
    private static final class Dropped {
        final RecordStream stream;
        boolean any;
        long count;
        long fromNs;
        long toNs;

        Dropped(RecordStream stream) {
            this.stream = stream;
        }

        static Dropped[] forEachStream() {
            return Arrays.stream(RecordStream.values()).map(Dropped::new).toArray(Dropped[]::new);
        }

        void add(long records, long firstNs, long lastNs) {
            count = any ? count + records : records;
            fromNs = any ? Math.min(fromNs, firstNs) : firstNs;
            toNs = any ? Math.max(toNs, lastNs) : lastNs;
            any = true;
        }

        Gap takeGap() {
            any = false;
            return new Gap(Gap.Reason.HANDOFF_FULL, stream, null, null, count == 0 ? null : count, fromNs, toNs);
        }
    }
}
