package dev.ktrail.journal;

import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.journal.frame.Frame;
import dev.ktrail.journal.frame.FrameDecoder;
import dev.ktrail.journal.frame.FrameEncoder;
import dev.ktrail.journal.frame.FrameWalker;
import dev.ktrail.journal.segment.Layout;
import dev.ktrail.journal.segment.Scan;
import dev.ktrail.journal.segment.Segment;
import dev.ktrail.journal.segment.Summary;
import dev.ktrail.journal.segment.Tally;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A segment that is no longer written, as pruning sees it. */
record ClosedSegment(Summary summary, @Nullable RunStarted run, Set<String> blobs) {

    static ClosedSegment of(Summary summary, Tally tally) {
        return new ClosedSegment(summary, tally.run(), Set.copyOf(tally.blobs()));
    }

    /**
     * Takes over a segment that an earlier writer left. One without a whole index, as after a kill, is sealed. A
     * damaged one is left as it is, so that readers still report it.
     *
     * @return null if it never came to hold anything
     */
    static @Nullable ClosedSegment adopt(Segment segment, Access access, FrameEncoder encoder, FrameDecoder decoder) {
        Summary sealed = Summary.sealed(segment);
        Tally indexed = sealed == null ? null : readIndex(segment, decoder);
        if (sealed != null && indexed != null) {
            return of(sealed, indexed);
        }
        Rebuild rebuild = new Rebuild();
        Scan scan = Scan.of(segment, decoder, rebuild);
        Summary summary = scan.summary();
        if (summary == null) {
            if (scan.sound() || Layout.size(segment.queueFile()) <= Layout.BLOCK_BYTES) {
                discard(segment);
            }
            return null;
        }
        try {
            if (scan.sound()
                    && Files.isDirectory(segment.directory(), LinkOption.NOFOLLOW_LINKS)
                    && Access.isPlainFile(segment.queueFile())) {
                Tally tally = scan.tally();
                rebuild.seal(
                        scan,
                        encoder.encode(
                                tally.end(tally.continued()), tally.extent().payload()),
                        access);
                sealed = Summary.sealed(segment);
            }
        } catch (IOException e) {
            // On a full disk, say. Readers scan the segment instead, and the next start tries again.
        }
        return of(sealed == null ? summary : sealed, scan.tally());
    }

    private static void discard(Segment segment) {
        try {
            StoreDirectory.delete(segment.directory());
        } catch (IOException e) {
            // Readers pass over it.
        }
    }

    /** Null unless every copy is there. */
    private static @Nullable Tally readIndex(Segment segment, FrameDecoder decoder) {
        Tally tally = new Tally(decoder);
        try (FrameWalker index = new FrameWalker(segment.indexFile(), 0)) {
            for (Frame frame = index.next(true); frame != null; frame = index.next(true)) {
                tally.add(frame);
                if (frame.kind() == Frame.END) {
                    return frame.count() == tally.contextFrames() ? tally : null;
                }
            }
            return null;
        } catch (IOException e) {
            return null;
        }
    }

    /** Gathers a new index during a scan. */
    private static final class Rebuild implements Consumer<Frame> {
        private final ByteArrayOutputStream index = new ByteArrayOutputStream();
        private int lastLength;

        @Override
        public void accept(Frame frame) {
            lastLength = frame.length();
            if (frame.has(Frame.CONTEXT)) {
                index.writeBytes(frame.toDocument());
            }
        }

        void seal(Scan scan, Frame end, Access access) throws IOException {
            Segment segment = scan.segment();
            try (FileChannel queue =
                    FileChannel.open(segment.queueFile(), StandardOpenOption.WRITE, LinkOption.NOFOLLOW_LINKS)) {
                // A kill can fall between the last frame and its length word.
                QueueFile.putWord(queue, scan.end() - Frame.documentBytes(lastLength), lastLength);
                QueueFile.trim(segment, queue, scan.end());
                queue.force(false);
            }
            index.writeBytes(end.toDocument());
            Path fresh = segment.indexFile().resolveSibling("index.new");
            Files.deleteIfExists(fresh);
            try (FileChannel file = access.createFile(fresh)) {
                StoreDirectory.write(file, ByteBuffer.wrap(index.toByteArray()), 0);
            }
            Files.move(fresh, segment.indexFile(), StandardCopyOption.ATOMIC_MOVE);
        }
    }
}
