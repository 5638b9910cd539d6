package dev.ktrail.journal;

import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.journal.frame.FrameDecoder;
import dev.ktrail.journal.frame.FrameEncoder;
import dev.ktrail.journal.segment.Extent;
import dev.ktrail.journal.segment.Layout;
import dev.ktrail.journal.segment.Listing;
import dev.ktrail.journal.segment.Segment;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.StandardCopyOption;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Knows the closed segments and the blobs, and deletes the oldest. Whether a change is pruned depends on the size of
 * the changes alone, so no flood of samples can push one out.
 */
final class Pruner {
    /** The root, the streams and the blobs, with room for the directories to grow. */
    private static final long FOLDER_BYTES = 8 * Layout.BLOCK_BYTES;

    private final StoreDirectory directory;
    private final BlobStore blobs;
    private final Shelf changes = new Shelf();
    private final Shelf tasks = new Shelf();
    private final Shelf samples = new Shelf();
    private final List<Shelf> shelves = List.of(changes, tasks, samples);

    /** One stream's segments. */
    private static final class Shelf {
        final Deque<ClosedSegment> closed = new ArrayDeque<>();
        long closedBytes;
        long openBytes;

        @Nullable
        Segment pruned;

        long bytes() {
            return closedBytes + openBytes;
        }
    }

    /** Surveys the directory, and finishes what a killed recorder left half done. */
    Pruner(StoreDirectory directory, FrameEncoder encoder, FrameDecoder decoder) throws IOException {
        this.directory = directory;
        this.blobs = new BlobStore(directory.root(), directory.access());
        for (RecordStream stream : RecordStream.values()) {
            Listing listing = Listing.of(directory.root(), stream);
            shelf(stream).pruned = listing.pruned();
            for (Segment segment : listing.leftovers()) {
                StoreDirectory.delete(segment.directory());
            }
            for (Segment segment : listing.segments()) {
                ClosedSegment closed = ClosedSegment.adopt(segment, directory.access(), encoder, decoder);
                if (closed != null) {
                    closed.blobs().forEach(blobs::refer);
                    add(closed);
                }
            }
        }
        blobs.deleteUnreferenced();
    }

    BlobStore blobs() {
        return blobs;
    }

    /** Takes over a segment, with the references that it holds to blobs. */
    void add(ClosedSegment segment) {
        Shelf shelf = shelf(segment.summary().segment().stream());
        shelf.closed.add(segment);
        shelf.closedBytes += segment.summary().bytes();
    }

    boolean pruned(Segment segment) {
        Segment latest = shelf(segment.stream()).pruned;
        return latest != null && segment.compareTo(latest) <= 0;
    }

    void setOpenBytes(RecordStream stream, long bytes) {
        shelf(stream).openBytes = bytes;
    }

    /** The whole recording, in disk blocks. */
    long bytes() {
        return FOLDER_BYTES + blobs.bytes() + changes.bytes() + tasks.bytes() + samples.bytes();
    }

    /** Makes room for {@code comingBytes} within the budget. */
    void pruneTo(Budget budget, long comingBytes) throws IOException {
        while (!changes.closed.isEmpty() && changes.bytes() + blobs.bytes() > budget.changeBytes()) {
            prune(changes);
        }
        while (bytes() + comingBytes > budget.totalBytes() && !(samples.closed.isEmpty() && tasks.closed.isEmpty())) {
            boolean fromTasks =
                    samples.closed.isEmpty() || (!tasks.closed.isEmpty() && tasks.bytes() > samples.bytes());
            prune(fromTasks ? tasks : samples);
        }
    }

    /** Prunes what ended more than {@code ageNs} before {@code nowNs}. */
    void pruneOlder(long ageNs, RunStarted run, long nowNs) throws IOException {
        for (Shelf shelf : shelves) {
            while (!shelf.closed.isEmpty() && age(shelf.closed.element(), run, nowNs) > ageNs) {
                prune(shelf);
            }
        }
    }

    /** By the monotonic clock as far as that goes, so that a wall clock that leaps ahead erases no history. */
    private static long age(ClosedSegment segment, RunStarted run, long nowNs) {
        Extent extent = segment.summary().extent();
        Long startWallNs = run.wallNs();
        if (run.equals(segment.run()) || (segment.run() != null && run.sameBoot(segment.run()))) {
            return nowNs - extent.lastNs();
        }
        long beforeRunNs = startWallNs == null || !extent.dated() ? 0 : startWallNs - extent.maxWallNs();
        return nowNs - run.monoNs() + Math.max(beforeRunNs, 0);
    }

    /** The tombstone comes first, so that neither a reader nor a kill can make pruning look like damage. */
    private void prune(Shelf shelf) throws IOException {
        ClosedSegment oldest = shelf.closed.element();
        Segment segment = oldest.summary().segment();
        if (!moveTombstone(shelf.pruned, segment)) {
            directory.access().createFile(segment.tombstone()).close();
        }
        shelf.pruned = segment;
        StoreDirectory.delete(segment.directory());
        shelf.closed.remove();
        shelf.closedBytes -= oldest.summary().bytes();
        blobs.release(oldest.blobs());
    }

    private static boolean moveTombstone(@Nullable Segment from, Segment to) throws IOException {
        try {
            if (from != null) {
                Files.move(from.tombstone(), to.tombstone(), StandardCopyOption.ATOMIC_MOVE);
            }
            return from != null;
        } catch (NoSuchFileException e) {
            return false;
        }
    }

    private Shelf shelf(RecordStream stream) {
        return shelves.get(stream.ordinal());
    }
}
