package dev.ktrail.journal;

import dev.ktrail.format.Batch;
import dev.ktrail.format.Blob;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.ClockPair;
import dev.ktrail.format.fact.EventDefinition;
import dev.ktrail.format.fact.FactCodec;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.journal.checkpoint.Checkpoint;
import dev.ktrail.journal.frame.FactPack;
import dev.ktrail.journal.frame.Frame;
import dev.ktrail.journal.segment.Segment;
import dev.ktrail.journal.segment.Summary;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Turns one stream's batches into the frames of one segment. */
final class StreamWriter {
    private static final ByteBuffer NO_PAYLOAD = ByteBuffer.allocate(0);
    /** A checkpoint's small facts share frames, and so compress. */
    private static final int PACK_BYTES = 64 << 10;

    private final Store store;
    private final SegmentWriter segment;
    private final Set<String> blobs = new HashSet<>();
    private @Nullable FactPack pack;
    private long blobBytes;
    private long checkpointBlobBytes;
    private boolean dirty;

    StreamWriter(Store store, Segment name) throws IOException {
        this.store = store;
        this.segment = new SegmentWriter(name, store.access(), store.decoder());
    }

    Segment name() {
        return segment.segment();
    }

    SegmentWriter segment() {
        return segment;
    }

    /** The blobs that this segment holds a reference to. */
    Set<String> blobs() {
        return blobs;
    }

    /** Writes the start and the checkpoint; a mark must follow. */
    void start(RunStarted run, long timeNs, boolean resumed, Checkpoint checkpoint) throws IOException {
        FactPack identity = new FactPack().add(run.monoNs(), FactCodec.encode(run, blob -> {}));
        int flags = Frame.CONTEXT | (resumed ? Frame.RESUMED : 0);
        append(new Frame.Header(Frame.START, flags, 0, -1, timeNs, timeNs, 1), identity.payload());
        List<Batch> batches = new ArrayList<>();
        checkpoint.replay(batches::add);
        for (Batch batch : batches) {
            if (batch instanceof Batch.Note note) {
                write(note, true);
            } else if (batch instanceof Batch.Records records) {
                write(records);
            }
        }
        flushPack();
        checkpointBlobBytes = blobBytes;
    }

    /** The blobs that came after the checkpoint count too, since only a roll lets them be pruned. */
    boolean exceeds(long storedLimit, long rawLimit) {
        return segment.exceeds(storedLimit, rawLimit, blobBytes - checkpointBlobBytes);
    }

    void write(Batch.Records records) throws IOException {
        flushPack();
        int flags = records.checkpoint() ? Frame.CHECKPOINT : 0;
        Frame.Header header = new Frame.Header(
                Frame.RECORDS, flags, sequence(), records.cpu(), records.firstNs(), records.lastNs(), records.count());
        append(store.encoder().encode(header, records));
    }

    void write(Batch.Note note) throws IOException {
        write(note, false);
    }

    /** {@code latestNs} is the latest time of anything so far. */
    void mark(long timeNs, long latestNs) throws IOException {
        append(new Frame.Header(Frame.MARK, 0, sequence(), -1, timeNs, Math.max(timeNs, latestNs), 0), NO_PAYLOAD);
    }

    /** Hands the files to the syncer, unless only marks are new and {@code always} is false. */
    void sync(boolean always) {
        if (dirty || always) {
            dirty = false;
            store.syncer().add(name().queueFile());
            store.syncer().add(name().indexFile());
        }
    }

    ClosedSegment seal(boolean continued) throws IOException {
        segment.seal(store.encoder(), continued);
        sync(true);
        Summary summary = Summary.sealed(name());
        if (summary == null) {
            throw new IOException("a segment's index vanished");
        }
        return new ClosedSegment(summary, segment.tally().run(), blobs);
    }

    private void write(Batch.Note note, boolean packed) throws IOException {
        List<Blob> referred = new ArrayList<>();
        byte[] json = FactCodec.encode(note.fact(), referred::add);
        for (Blob blob : referred) {
            if (blobs.add(blob.name())) {
                blobBytes += store.refer(blob);
            }
        }
        // Without these, whole runs of other batches would mean nothing.
        boolean context =
                !referred.isEmpty() || note.fact() instanceof ClockPair || note.fact() instanceof EventDefinition;
        if (packed && !context && json.length < PACK_BYTES) {
            pack = (pack == null ? new FactPack() : pack).add(note.timeNs(), json);
            if (pack.size() >= PACK_BYTES || pack.count() == FactPack.MAX_FACTS) {
                flushPack();
            }
        } else {
            flushPack();
            FactPack alone = new FactPack().add(note.timeNs(), json);
            int flags = (context ? Frame.CONTEXT : 0) | (note.checkpoint() ? Frame.CHECKPOINT : 0);
            append(alone.header(flags, sequence()), alone.payload());
        }
    }

    private void flushPack() throws IOException {
        FactPack full = pack;
        if (full != null) {
            pack = null;
            append(full.header(Frame.CHECKPOINT, sequence()), full.payload());
        }
    }

    private int sequence() {
        return segment.tally().frames();
    }

    private void append(Frame.Header header, ByteBuffer payload) throws IOException {
        if (payload.limit() > Frame.MAX_RAW_BYTES) {
            store.tooLarge(payload.limit());
        } else {
            append(store.encoder().encode(header, payload));
        }
    }

    private void append(Frame frame) throws IOException {
        if (frame.length() > Frame.MAX_BYTES) {
            store.tooLarge(frame.rawLength());
            return;
        }
        RecordStream stream = name().stream();
        store.makeRoom(frame.length());
        segment.append(frame);
        store.grew(stream, segment.bytes());
        dirty |= frame.kind() != Frame.MARK;
    }
}
