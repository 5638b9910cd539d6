package dev.ktrail.journal.read;

import dev.ktrail.format.Batch;
import dev.ktrail.format.BatchSource;
import dev.ktrail.format.Blob;
import dev.ktrail.format.DamagedException;
import dev.ktrail.format.fact.ClockPair;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.FactCodec;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.journal.frame.FactPack;
import dev.ktrail.journal.frame.Frame;
import dev.ktrail.journal.frame.FrameDecoder;
import dev.ktrail.journal.segment.Segment;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** Turns the frames of all streams into batches, and collects them and the damage for the source to give out. */
final class Delivery implements AutoCloseable {
    private static final int MAX_DAMAGE = 1000;
    private static final int MAX_CLOCKS = 256;

    private final Path root;
    private final Blobs blobs;
    private final FrameDecoder decoder = new FrameDecoder();
    private final Queue<Batch> ready = new ArrayDeque<>();
    private final List<BatchSource.Damage> damage = new ArrayList<>();
    private final LinkedHashSet<ClockPair> clocks = new LinkedHashSet<>();

    /** Most blobs of what is skipped are never needed. Those of the facts that remain are loaded when it ends. */
    private final IdentityHashMap<Fact, List<Blob>> unloaded = new IdentityHashMap<>();

    private @Nullable FastForward skipping;

    Delivery(Path root) {
        this.root = root;
        this.blobs = new Blobs(root);
    }

    @Nullable
    Batch poll() {
        return ready.poll();
    }

    void add(Batch batch) {
        if (skipping == null) {
            ready.add(batch);
        } else if (!skipping.take(batch)) {
            stopSkipping();
        }
    }

    /** Holds back the run's changes from here on, to give most of them as a checkpoint. */
    void skip(FastForward forward) {
        skipping = forward;
    }

    /** Returns whether it was skipping. */
    boolean stopSkipping() {
        FastForward skipped = skipping;
        if (skipped == null) {
            return false;
        }
        skipping = null;
        skipped.release(batch -> {
            if (batch instanceof Batch.Note note) {
                unloaded.getOrDefault(note.fact(), List.of()).forEach(Blob::encoded);
            }
            ready.add(batch);
        });
        unloaded.clear();
        return true;
    }

    RunStarted startRun(Run run) {
        clocks.clear();
        RunStarted identity = run.identity(decoder);
        ready.add(new Batch.RunStart(identity));
        return identity;
    }

    /**
     * Delivers the records dated {@code fromNs} or later. They borrow the decoder's buffer, so they must be taken before
     * another frame is decoded.
     *
     * @throws DamagedException if the frame makes no sense
     */
    void records(Segment segment, Frame frame, long fromNs) {
        ByteBuffer bytes = decoder.payload(frame);
        int count = frame.count();
        if (count < 0 || count > bytes.limit() / PerfRecord.HEADER_BYTES || frame.firstNs() > frame.lastNs()) {
            throw new DamagedException("a batch's header contradicts itself");
        }
        if (fromNs > frame.firstNs()) {
            count = dropBefore(fromNs, bytes);
        }
        if (bytes.limit() > 0) {
            long firstNs = Math.max(frame.firstNs(), fromNs);
            add(new Batch.Records(
                    segment.stream(),
                    frame.cpu(),
                    firstNs,
                    Math.max(firstNs, frame.lastNs()),
                    count,
                    frame.has(Frame.CHECKPOINT),
                    bytes));
        }
    }

    /**
     * Delivers the facts dated {@code fromNs} or later, but for those of unknown types, and returns them.
     *
     * @throws DamagedException if the frame or one of its facts makes no sense
     */
    List<Fact> facts(Segment segment, Frame frame, long fromNs) {
        List<Fact> facts = new ArrayList<>();
        boolean checkpoint = frame.has(Frame.CHECKPOINT);
        for (FactPack.Entry entry : FactPack.split(decoder.payload(frame))) {
            Fact fact = entry.timeNs() < fromNs ? null : decode(segment, entry.json());
            if (fact != null && !(fact instanceof ClockPair pair && heardBefore(pair) && checkpoint)) {
                add(new Batch.Note(segment.stream(), entry.timeNs(), checkpoint, fact));
                facts.add(fact);
            }
        }
        return facts;
    }

    void report(Path file, String problem, long batches) {
        if (damage.size() < MAX_DAMAGE) {
            damage.add(new BatchSource.Damage(root.relativize(file).toString(), problem, Math.max(1, batches)));
        } else {
            long earlier = damage.removeLast().batches();
            damage.add(new BatchSource.Damage(".", "more damage than can be listed", earlier + Math.max(1, batches)));
        }
    }

    List<BatchSource.Damage> damage() {
        return List.copyOf(damage);
    }

    private @Nullable Fact decode(Segment segment, byte[] json) {
        if (skipping == null) {
            return FactCodec.decode(json, name -> load(segment, name));
        }
        List<Blob> named = new ArrayList<>();
        Fact fact = FactCodec.decode(json, name -> {
            named.add(Blob.stored(name, () -> load(segment, name).encoded()));
            return named.getLast();
        });
        if (fact != null && !named.isEmpty()) {
            unloaded.put(fact, named);
        }
        return fact;
    }

    private Blob load(Segment segment, String name) {
        return blobs.get(name, (file, problem) -> badBlob(segment, file, problem));
    }

    /** Every stream has a copy of each clock pair. */
    private boolean heardBefore(ClockPair pair) {
        if (clocks.size() > MAX_CLOCKS) {
            clocks.removeFirst();
        }
        return !clocks.add(pair);
    }

    private void badBlob(Segment segment, Path file, String problem) {
        // Pruning may have overtaken this reader, and taken the blob after the segment that it still has open.
        if (Files.exists(segment.directory())) {
            report(file, problem, 1);
        }
    }

    private static int dropBefore(long fromNs, ByteBuffer bytes) {
        PerfRecord record = new PerfRecord();
        int count = 0;
        int kept = 0;
        for (int offset = 0; record.moveTo(bytes, offset); offset += record.size()) {
            if (record.wellFormed() && record.timeNs() >= fromNs) {
                bytes.put(kept, bytes, offset, record.size());
                kept += record.size();
                count++;
            }
        }
        bytes.limit(kept);
        return count;
    }

    @Override
    public void close() {
        decoder.close();
    }
}
