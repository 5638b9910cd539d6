package dev.ktrail.journal.read;

import dev.ktrail.format.Batch;
import dev.ktrail.format.BatchSource;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.Recording;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.journal.segment.Segment;
import dev.ktrail.journal.segment.Summary;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Reads run after run. It always advances the stream whose mark is lowest and gives out the lowest mark of all, so a
 * decoder holds no more than the recorder stored between two marks. One thread reads; any thread may close, which like
 * an interrupt ends a follower's wait.
 */
final class JournalSource implements BatchSource {
    private static final long POLL_NANOS = 100_000_000;
    private static final int POLLS_PER_SURVEY = 4;

    private final Catalog catalog;
    private final Recording.Query query;
    private final Delivery delivery;
    private final Queue<Window> windows = new ArrayDeque<>();
    private final List<StreamCursor> cursors = new ArrayList<>();
    private final ReentrantLock lock = new ReentrantLock();
    private volatile boolean closed;
    private long latestRun;
    private long markNs;
    /** Whether the recorder may have added to one stream after another was surveyed. */
    private boolean growing;

    private long stopNs;
    private long polls;
    private long plannedBytes;
    private long finishedBytes;

    JournalSource(Catalog catalog, Recording.Query query, Function<List<Run>, List<Window>> plan) {
        this.catalog = catalog;
        this.query = query;
        this.delivery = new Delivery(catalog.root());
        plan.apply(survey()).forEach(this::enqueue);
    }

    @Override
    public @Nullable Batch next() {
        return next(Long.MAX_VALUE);
    }

    @Override
    public @Nullable Batch next(Duration patience) {
        return next(patience.toNanos() / POLL_NANOS);
    }

    private @Nullable Batch next(long mostPolls) {
        long waited = 0;
        lock.lock();
        try {
            while (!closed) {
                Batch batch = delivery.poll();
                if (batch != null) {
                    return batch;
                }
                if (Thread.currentThread().isInterrupted()) {
                    return null;
                }
                if (!(cursors.isEmpty() ? startRun() : merge()) && !delivery.stopSkipping()) {
                    if (!query.follow() || waited++ >= mostPolls) {
                        return null;
                    }
                    LockSupport.parkNanos(POLL_NANOS);
                }
            }
            return null;
        } finally {
            lock.unlock();
        }
    }

    @Override
    public List<Damage> damage() {
        return delivery.damage();
    }

    @Override
    public double progress() {
        long bytes = finishedBytes;
        for (StreamCursor cursor : cursors) {
            bytes += cursor.bytesRead();
        }
        return cursors.isEmpty() && windows.isEmpty() ? 1 : Math.min(1, bytes / (plannedBytes + 1.0));
    }

    @Override
    public void close() {
        closed = true;
        lock.lock();
        try {
            endRun();
            delivery.close();
        } finally {
            lock.unlock();
        }
    }

    /** The runs not yet planned. A follower leaves one that is still creating its streams for later. */
    private List<Run> survey() {
        List<Run> runs = catalog.runs(latestRun);
        if (query.follow() && !runs.isEmpty() && !runs.getLast().underway()) {
            runs.removeLast();
        }
        return runs;
    }

    private void enqueue(Window window) {
        windows.add(window);
        latestRun = window.run().id();
        for (RecordStream stream : query.streams()) {
            for (Summary summary : window.segments(stream)) {
                plannedBytes += summary.extent().firstNs() <= window.lateNs() ? summary.bytes() : 0;
            }
        }
    }

    private boolean startRun() {
        if (windows.isEmpty() && query.follow() && polls++ % POLLS_PER_SURVEY == 0) {
            for (Run run : survey()) {
                Segment pruned = catalog.list(RecordStream.CHANGES).pruned();
                enqueue(Window.whole(run, latestRun == 0 || (pruned != null && pruned.run() > latestRun)));
            }
        }
        Window window = windows.poll();
        if (window == null) {
            return false;
        }
        RunStarted run = delivery.startRun(window.run());
        // One mark stands for all streams, so those of a reader of several cannot be held back.
        if (query.attachments()
                && run.isTracking()
                && query.streams().equals(Set.of(RecordStream.CHANGES))
                && window.earlyNs() > run.monoNs()) {
            delivery.skip(new FastForward(run, window.earlyNs()));
        }
        markNs = 0;
        stopNs = window.lateNs();
        growing = !query.follow() && windows.isEmpty() && window.run().underway();
        for (RecordStream stream : RecordStream.values()) {
            if (query.streams().contains(stream)) {
                boolean whole = stream == RecordStream.CHANGES && query.attachments() && !run.isTracking();
                cursors.add(new StreamCursor(
                        catalog, delivery, whole ? window.fromStart() : window, stream, run.monoNs(), query.follow()));
            }
        }
        return true;
    }

    private boolean merge() {
        StreamCursor laggard = null;
        long highestNs = markNs;
        long coveredNs = Long.MAX_VALUE;
        for (StreamCursor cursor : cursors) {
            highestNs = Math.max(highestNs, cursor.markNs());
            if (growing && cursor.ended()) {
                coveredNs = Math.min(coveredNs, cursor.markNs());
            }
            if (!cursor.ended() && (laggard == null || cursor.markNs() < laggard.markNs())) {
                laggard = cursor;
            }
        }
        long lowestNs = laggard == null ? highestNs : laggard.markNs();
        if (Math.min(lowestNs, coveredNs) > markNs) {
            markNs = Math.min(lowestNs, coveredNs);
            delivery.add(new Batch.Mark(markNs));
        } else if (laggard == null || lowestNs > stopNs) {
            delivery.stopSkipping();
            endRun();
        } else {
            return laggard.step();
        }
        return true;
    }

    private void endRun() {
        for (StreamCursor cursor : cursors) {
            finishedBytes += cursor.bytesRead();
            cursor.close();
        }
        cursors.clear();
    }
}
