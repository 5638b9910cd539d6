package dev.ktrail.journal;

import dev.ktrail.format.Blob;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.Units;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.journal.frame.FrameDecoder;
import dev.ktrail.journal.frame.FrameEncoder;
import dev.ktrail.journal.segment.Layout;
import dev.ktrail.journal.segment.Segment;
import java.io.File;
import java.io.IOException;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the streams of all runs share: the directory, its budget, the codecs and the syncer. */
final class Store implements AutoCloseable {
    /** Keeps Chronicle's index from outgrowing the head of its file. */
    private static final long MAX_SEGMENT_BYTES = 128 << 20;

    private static final long MAX_RESERVE_BYTES = 16 << 20;

    private final JournalSettings settings;
    private final StoreDirectory directory;
    private final FrameEncoder encoder = new FrameEncoder();
    private final FrameDecoder decoder = new FrameDecoder();
    private final Syncer syncer = new Syncer();
    private volatile Retention retention;
    private volatile long bytes;
    private @Nullable Pruner pruner;
    private Set<String> pinned = new HashSet<>();
    private long pinnedBytes;
    private long reserveBytes;
    private long warnedOfMaxBytes;

    Store(JournalSettings settings, StoreDirectory directory) {
        this.settings = settings;
        this.directory = directory;
        this.retention = settings.retention();
    }

    JournalSettings settings() {
        return settings;
    }

    StoreDirectory directory() {
        return directory;
    }

    Access access() {
        return directory.access();
    }

    FrameEncoder encoder() {
        return encoder;
    }

    FrameDecoder decoder() {
        return decoder;
    }

    Syncer syncer() {
        return syncer;
    }

    /** Any thread may ask. */
    long bytes() {
        return bytes;
    }

    /** Any thread may change it. */
    void retain(Retention value) {
        retention = value;
    }

    /** Makes sure of the directory, which may have been removed, before new segments are opened. */
    void prepare() throws IOException {
        if (!directory.held()) {
            forget();
            directory.claim(false);
        }
        directory.createFolders();
        syncer.add(directory.root());
        reserveBytes = Math.min(MAX_RESERVE_BYTES, directory.root().toFile().getTotalSpace() / 8);
    }

    /** Throws unless the marker, and the next so many blobs in turn, are as they were left. */
    void check(int blobs) throws IOException {
        directory.check();
        pruner().blobs().check(blobs);
    }

    boolean pruned(Segment segment) {
        return pruner != null && pruner.pruned(segment);
    }

    /** Drops what is known of the files; the next use surveys them. */
    void forget() {
        pruner = null;
    }

    /** Whether the disk is so full that what is left must be kept for changes. Getting out takes a little more. */
    boolean nearlyFull(boolean already) {
        File root = directory.root().toFile();
        return root.getUsableSpace() < reserveBytes + (already ? reserveBytes / 4 : 0) && root.exists();
    }

    long segmentBytes() {
        return Math.min(Math.min(settings.segmentBytes(), MAX_SEGMENT_BYTES), budget().segmentBytes());
    }

    /** Only closed segments are pruned, so none may stay open for much of the maximum age. */
    long segmentNanos() {
        Duration maxAge = retention.maxAge();
        return maxAge == null ? Long.MAX_VALUE : maxAge.toNanos() / 8;
    }

    /** Stores a blob for an open segment, and keeps it until that segment is pruned. Returns its size on disk. */
    long refer(Blob blob) throws IOException {
        BlobStore blobs = pruner().blobs();
        long size = Layout.blocks(blob.encoded().limit());
        blobs.refer(blob.name());
        if (pinned.add(blob.name())) {
            pinnedBytes += size;
            warnIfTooSmall();
        }
        makeRoom(blobs.bytes(blob.name()) == 0 ? size : 0);
        blobs.put(blob, syncer);
        return size;
    }

    /** Tells which blobs the open segments refer to, once that may have become fewer. */
    void pin(Set<String> names) throws IOException {
        pinned = names;
        pinnedBytes = 0;
        for (String name : names) {
            pinnedBytes += pruner().blobs().bytes(name);
        }
    }

    private void warnIfTooSmall() {
        Budget budget = budget();
        if (budget.tooSmall() && warnedOfMaxBytes != budget.maxBytes()) {
            warnedOfMaxBytes = budget.maxBytes();
            warn("%s will outgrow its maximum size of %s: symbols and kernel text alone take %s; raise --max-size"
                    .formatted(
                            settings.directory(), Units.formatSize(budget.maxBytes()), Units.formatSize(pinnedBytes)));
        }
    }

    void makeRoom(long comingBytes) throws IOException {
        pruner().pruneTo(budget(), comingBytes);
    }

    void grew(RecordStream stream, long openBytes) throws IOException {
        pruner().setOpenBytes(stream, openBytes);
        bytes = pruner().bytes();
    }

    void closed(ClosedSegment segment) throws IOException {
        pruner().add(segment);
        bytes = pruner().bytes();
    }

    void prune(RunStarted run, long nowNs) throws IOException {
        Duration maxAge = retention.maxAge();
        if (maxAge != null) {
            pruner().pruneOlder(maxAge.toNanos(), run, nowNs);
        }
        makeRoom(0);
        bytes = pruner().bytes();
    }

    void tooLarge(int factBytes) {
        warn("left a fact of " + Units.formatSize(factBytes) + " out of " + settings.directory()
                + ": it is too large to store; please report this");
    }

    void warn(String message) {
        settings.warnings().accept(message);
    }

    private Budget budget() {
        return new Budget(retention.maxBytes(), pinnedBytes);
    }

    private Pruner pruner() throws IOException {
        if (pruner == null) {
            pruner = new Pruner(directory, encoder, decoder);
        }
        return pruner;
    }

    @Override
    public void close() {
        syncer.close();
        encoder.close();
        decoder.close();
        directory.release();
    }
}
