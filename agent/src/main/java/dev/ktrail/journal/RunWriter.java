package dev.ktrail.journal;

import dev.ktrail.format.Batch;
import dev.ktrail.format.FileErrors;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.ClockPair;
import dev.ktrail.format.fact.RunStarted;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLongArray;

/**
 * Stores one run, and rides out the store's failures. Any fault closes all three streams; the checkpoints go on in
 * memory, so the segments that open afterwards stand alone. Short of that, samples are shed while the disk is
 * nearly full, which leaves the rest of it to changes.
 */
final class RunWriter {
    private static final long RETRY_NS = 1_000_000_000;
    /** An lstat each, and a host with many modules or stacks has thousands. */
    private static final int BLOBS_PER_MARK = 64;

    private final Store store;
    private final RunStarted run;
    private final MarkPace pace = new MarkPace();
    private final List<Lane> lanes = new ArrayList<>();
    private final Segments segments;
    private volatile boolean up = true;
    private boolean failed;
    private long markNs;
    private long retryAtNs;

    /** One step that touches the disk. */
    private interface Step {
        void run() throws IOException;
    }

    RunWriter(Store store, RunStarted run, AtomicLongArray dropped) {
        this.store = store;
        this.run = run;
        for (RecordStream stream : RecordStream.values()) {
            lanes.add(new Lane(stream, run, count -> dropped.addAndGet(stream.ordinal(), count)));
        }
        segments = new Segments(store, run, lanes);
        connect();
    }

    /** Any thread may ask. */
    boolean up() {
        return up;
    }

    void records(Batch.Records records) {
        Lane lane = lanes.get(records.stream().ordinal());
        if (!failed && lane.stream == RecordStream.SAMPLES && !lane.losses.isOpen() && store.nearlyFull(false)) {
            shed(lane);
        }
        pace.saw(records.lastNs());
        keep(lane, records, !lane.losses.isOpen());
    }

    void note(Batch.Note note) {
        pace.saw(note.timeNs());
        for (Lane lane : lanes) {
            if (lane.stream == note.stream()) {
                keep(lane, note, true);
            } else if (note.fact() instanceof ClockPair) {
                // Each stream is pruned on its own, and must still be able to date itself.
                keep(lane, new Batch.Note(lane.stream, note.timeNs(), true, note.fact()), true);
            }
        }
    }

    void mark(Batch.Mark mark) {
        markNs = Math.max(markNs, mark.timeNs());
        for (Lane lane : lanes) {
            lane.checkpoint.accept(mark);
        }
        if (failed) {
            if (markNs >= retryAtNs) {
                connect();
            }
        } else {
            attempt(() -> {
                if (!up && !store.nearlyFull(true)) {
                    accountForLosses();
                    recovered();
                }
                if (pace.wants(markNs)) {
                    store.check(BLOBS_PER_MARK);
                    storeMark();
                }
                segments.maintain(markNs, pace.latestNs());
            });
        }
    }

    void finish() {
        // A fault that only this last step finds still needs its gap.
        if (!trySeal()) {
            trySeal();
        }
    }

    private boolean trySeal() {
        if (failed) {
            connect();
        }
        return !failed
                && attempt(() -> {
                    if (!up) {
                        accountForLosses();
                    }
                    // Nothing more can come, so a follower may release all that it holds.
                    markNs = Math.max(markNs, pace.latestNs() + 1);
                    store.check(Integer.MAX_VALUE);
                    storeMark();
                    segments.seal();
                });
    }

    /** Writes a batch if that is wanted and possible, and else counts it as lost. */
    private void keep(Lane lane, Batch batch, boolean wanted) {
        lane.checkpoint.accept(batch);
        if (failed || !wanted || !attempt(() -> lane.write(batch))) {
            lane.losses.drop(batch);
        } else {
            attempt(() -> segments.rollIfFull(lane, markNs, pace.latestNs()));
        }
    }

    private void shed(Lane lane) {
        store.warn("the disk of " + store.settings().directory() + " is nearly full: samples are dropped and"
                + " counted, and the rest is kept for kernel changes; free some space, or lower --max-size");
        up = false;
        keep(lane, new Batch.Note(lane.stream, nowNs(), false, lane.losses.announce(nowNs())), true);
    }

    private void storeMark() throws IOException {
        for (Lane lane : lanes) {
            lane.mark(markNs, pace.latestNs());
        }
        pace.stored(markNs);
    }

    private void accountForLosses() throws IOException {
        for (Lane lane : lanes) {
            lane.settle(lane.accountForLosses(nowNs(), pace.latestNs()));
        }
        pace.saw(nowNs());
    }

    private void connect() {
        boolean resumed = failed;
        if (attempt(() -> segments.open(markNs, pace.latestNs(), resumed))) {
            failed = false;
            pace.stored(markNs);
            if (resumed) {
                pace.saw(nowNs());
                recovered();
            }
        }
    }

    private void recovered() {
        up = true;
        store.warn("storing to " + store.settings().directory() + " again; what was dropped is recorded as a gap");
    }

    /** Chronicle reports a fault in its mapping as an InternalError, and most others as runtime exceptions. */
    private boolean attempt(Step step) {
        try {
            step.run();
            return true;
        } catch (IOException | RuntimeException | InternalError e) {
            fail(e);
            return false;
        }
    }

    private void fail(Throwable cause) {
        retryAtNs = nowNs() + RETRY_NS;
        for (Lane lane : lanes) {
            lane.losses.open(Math.max(pace.storedNs(), run.monoNs()));
        }
        segments.abandon();
        if (!failed) {
            String reason = cause instanceof NoSuchFileException ? "its files were removed" : FileErrors.reason(cause);
            store.warn("cannot store to " + store.settings().directory() + ": " + reason
                    + "; records are dropped and counted until it can be written again");
        }
        failed = true;
        up = false;
    }

    private long nowNs() {
        return Math.max(markNs, run.monoNs());
    }
}
