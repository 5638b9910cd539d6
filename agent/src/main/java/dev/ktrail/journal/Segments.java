package dev.ktrail.journal;

import dev.ktrail.format.Batch;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.journal.segment.Listing;
import dev.ktrail.journal.segment.Segment;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Opens, rolls, syncs and seals the segments of one run's streams. */
final class Segments {
    /** How often written batches are forced to disk. */
    private static final long SYNC_NS = 4_000_000_000L;

    /** Marks alone are forced to disk this rarely, to let an idle host's disk rest. */
    private static final long IDLE_SYNC_NS = 60_000_000_000L;
    /** Enough for three new segments to start. */
    private static final int PROBE_BYTES = 64 << 10;

    private static final long MAX_RUN_ID = 9_000_000_000_000L;

    private final Store store;
    private final RunStarted run;
    private final List<Lane> lanes;
    private long runId;
    private long syncedNs;
    private long fullySyncedNs;
    private boolean touched;

    Segments(Store store, RunStarted run, List<Lane> lanes) {
        this.store = store;
        this.run = run;
        this.lanes = lanes;
        syncedNs = fullySyncedNs = run.monoNs();
    }

    /** Opens a segment in every stream; after a failure, each starts with its gap. */
    void open(long markNs, long latestNs, boolean resumed) throws IOException {
        store.prepare();
        // Only now, since files that were moved away may be back; and before the survey, which seals what is left.
        for (Lane lane : lanes) {
            lane.ledger.audit(lane.losses);
        }
        long nowNs = Math.max(markNs, run.monoNs());
        store.prune(run, nowNs);
        if (resumed) {
            probe();
        }
        chooseRunId();
        for (Lane lane : lanes) {
            start(lane, nowNs, resumed);
        }
        for (Lane lane : lanes) {
            List<Batch.Note> account = lane.accountForLosses(nowNs, latestNs);
            lane.mark(markNs, latestNs);
            lane.settle(account);
        }
        pin();
    }

    /** Reading a stateful stream starts at a checkpoint, so its segments are also bounded by what they decode to. */
    void rollIfFull(Lane lane, long markNs, long latestNs) throws IOException {
        long rawLimit = lane.stream == RecordStream.SAMPLES
                ? Long.MAX_VALUE
                : store.settings().segmentBytes() / 2;
        if (lane.open().exceeds(store.segmentBytes(), rawLimit)) {
            roll(lane, markNs, latestNs);
        }
    }

    /** What is due with the passing of time. */
    void maintain(long markNs, long latestNs) throws IOException {
        store.syncer().check();
        for (Lane lane : lanes) {
            if (markNs - lane.open().segment().tally().extent().firstNs() > store.segmentNanos()) {
                roll(lane, markNs, latestNs);
            } else {
                rollIfFull(lane, markNs, latestNs);
            }
        }
        store.prune(run, markNs);
        if (markNs - syncedNs >= SYNC_NS) {
            boolean fully = markNs - fullySyncedNs >= IDLE_SYNC_NS;
            syncedNs = markNs;
            fullySyncedNs = fully ? markNs : fullySyncedNs;
            for (Lane lane : lanes) {
                lane.open().sync(fully);
            }
            store.syncer().request();
        }
    }

    void seal() throws IOException {
        for (Lane lane : lanes) {
            closed(lane, lane.open().seal(false));
            lane.writer = null;
            store.grew(lane.stream, 0);
        }
    }

    void abandon() {
        for (Lane lane : lanes) {
            if (lane.writer != null) {
                lane.writer.segment().abandon();
                lane.writer = null;
            }
            lane.ledger.forget(store::pruned);
        }
        if (touched) {
            touched = false;
            store.forget();
        }
    }

    /** The new segment is complete before the old one ends, so a follower is never sent to one that is not there. */
    private void roll(Lane lane, long markNs, long latestNs) throws IOException {
        StreamWriter old = lane.open();
        try {
            start(lane, Math.max(markNs, run.monoNs()), false);
            lane.mark(markNs, latestNs);
            closed(lane, old.seal(true));
        } finally {
            old.segment().abandon();
        }
        pin();
    }

    private void closed(Lane lane, ClosedSegment segment) throws IOException {
        lane.ledger.sealed(segment.summary().segment());
        lane.ledger.forget(store::pruned);
        store.closed(segment);
    }

    private void start(Lane lane, long timeNs, boolean resumed) throws IOException {
        Segment name = new Segment(store.directory().root(), lane.stream, runId, lane.nextNumber++);
        touched = true;
        StreamWriter writer = new StreamWriter(store, name);
        lane.writer = writer;
        lane.ledger.opened(name, timeNs);
        store.syncer().add(name.directory());
        store.syncer().add(name.root().resolve(lane.stream.label()));
        writer.start(run, timeNs, resumed, lane.checkpoint);
    }

    private void pin() throws IOException {
        Set<String> names = new HashSet<>();
        for (Lane lane : lanes) {
            names.addAll(lane.open().blobs());
        }
        store.pin(names);
    }

    /** The start time in milliseconds, so that a follower takes a replaced recording's first run for a later one. */
    private void chooseRunId() throws IOException {
        long latest = Listing.latestRun(store.directory().root());
        if (runId == 0 || latest > runId) {
            Long wallNs = run.wallNs();
            runId = Math.max(latest + 1, wallNs == null ? 0 : Math.min(wallNs / 1_000_000, MAX_RUN_ID));
            for (Lane lane : lanes) {
                lane.nextNumber = 0;
            }
        }
    }

    /** Fails cheaply while the disk is still full. */
    private void probe() throws IOException {
        Path file = store.directory().root().resolve("probe");
        Files.deleteIfExists(file);
        try (FileChannel channel = store.access().createFile(file)) {
            StoreDirectory.write(channel, ByteBuffer.allocate(PROBE_BYTES), 0);
        } finally {
            Files.deleteIfExists(file);
        }
    }
}
