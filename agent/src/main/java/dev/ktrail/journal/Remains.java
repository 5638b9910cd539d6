package dev.ktrail.journal;

import dev.ktrail.journal.frame.Frame;
import dev.ktrail.journal.frame.FrameWalker;
import dev.ktrail.journal.segment.Segment;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.StandardOpenOption;

/**
 * What is left of a segment that this run wrote, after a failure.
 *
 * @param frames how many stand unbroken from its start; 0 unless a mark is among them
 * @param markNs the last of those marks
 * @param records how many a reader will get
 */
record Remains(int frames, long markNs, long records) {
    private static final Remains NOTHING = new Remains(0, Long.MIN_VALUE, 0);

    /**
     * Cuts the segment back to its whole frames, or deletes it if none count, so that the stored gap is the one account
     * of the rest. Damage in its midst is left for readers to report.
     */
    static Remains salvage(Segment segment, int written, long writtenRecords) throws IOException {
        int frames = 0;
        int strays = 0;
        long markNs = Long.MIN_VALUE;
        long records = 0;
        long strayRecords = 0;
        long end = 0;
        if (Files.isRegularFile(segment.queueFile())) {
            try (FrameWalker walker = new FrameWalker(segment.queueFile(), 0)) {
                Frame frame;
                while (frames < written && (frame = walker.next(true)) != null && frame.sequence() < written) {
                    int count = frame.kind() == Frame.RECORDS && !frame.has(Frame.CHECKPOINT) ? frame.count() : 0;
                    if (frame.sequence() == frames) {
                        frames++;
                        records += count;
                        markNs = frame.kind() == Frame.MARK ? frame.firstNs() : markNs;
                        end = walker.position();
                    } else {
                        strays++;
                        strayRecords += count;
                    }
                }
            } catch (IOException e) {
                // What cannot be read now is not known to be lost, and must not keep the store down.
                return new Remains(written, markNs, writtenRecords);
            }
        }
        // One is the write that raced with a truncation.
        if (strays > 1) {
            return new Remains(frames, markNs, records + strayRecords);
        }
        if (markNs == Long.MIN_VALUE) {
            StoreDirectory.delete(segment.directory());
            return NOTHING;
        }
        if (Files.isDirectory(segment.directory(), LinkOption.NOFOLLOW_LINKS)
                && Access.isPlainFile(segment.queueFile())) {
            cut(segment, end, frames < written);
        }
        return new Remains(frames, markNs, records);
    }

    /** {@link ClosedSegment#adopt} then writes the index anew. */
    private static void cut(Segment segment, long end, boolean shortened) {
        try (FileChannel queue =
                FileChannel.open(segment.queueFile(), StandardOpenOption.WRITE, LinkOption.NOFOLLOW_LINKS)) {
            if (shortened) {
                Files.deleteIfExists(segment.indexFile());
            }
            QueueFile.trim(segment, queue, end);
        } catch (IOException e) {
            // Readers get the same frames, and report the tail if it is damaged.
        }
    }
}
