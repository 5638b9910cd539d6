package dev.ktrail.journal;

import dev.ktrail.journal.frame.Frame;
import dev.ktrail.journal.frame.FrameDecoder;
import dev.ktrail.journal.frame.FrameEncoder;
import dev.ktrail.journal.segment.Layout;
import dev.ktrail.journal.segment.Segment;
import dev.ktrail.journal.segment.Tally;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** One open segment: its queue, and its index with the copies of context frames. */
final class SegmentWriter {
    private final Segment segment;
    private final Access access;
    private final QueueFile queue;
    private final Tally tally;
    private final ByteArrayOutputStream unwrittenCopies = new ByteArrayOutputStream();
    private @Nullable GrowingFile index;
    private long rawBytes;
    private long checkpointBytes;
    private long checkpointRawBytes;

    SegmentWriter(Segment segment, Access access, FrameDecoder decoder) throws IOException {
        this.segment = segment;
        this.access = access;
        this.tally = new Tally(decoder);
        Access.createPrivateDirectory(segment.directory());
        access.apply(segment.directory(), true);
        this.queue = QueueFile.create(segment, access);
    }

    Segment segment() {
        return segment;
    }

    Tally tally() {
        return tally;
    }

    /** Its size in disk blocks, with the directory. */
    long bytes() {
        return queue.bytes() + Layout.blocks(index == null ? 0 : index.length()) + Layout.BLOCK_BYTES;
    }

    /** Throws unless its files are as they were left. */
    void check() throws IOException {
        queue.check();
        if (index != null) {
            index.check();
        }
    }

    void append(Frame frame) throws IOException {
        boolean born = tally.marked();
        queue.append(frame);
        tally.add(frame);
        rawBytes += frame.rawLength() + Frame.HEADER_BYTES;
        if (!born) {
            checkpointBytes = queue.bytes();
            checkpointRawBytes = rawBytes;
        }
        if (frame.has(Frame.CONTEXT) || frame.kind() == Frame.END) {
            unwrittenCopies.writeBytes(frame.toDocument());
        }
        // An index tells readers that the checkpoint is complete, and one with an end that the queue is trimmed.
        if (tally.marked() && frame.kind() != Frame.END) {
            writeCopies();
        }
    }

    /** Whether it has outgrown either size. Its checkpoint always stays the smaller part, or rolls would thrash. */
    boolean exceeds(long storedLimit, long rawLimit, long blobBytes) {
        return queue.bytes() + blobBytes >= Math.max(storedLimit, 2 * checkpointBytes)
                || rawBytes >= Math.max(rawLimit, 4 * checkpointRawBytes);
    }

    void seal(FrameEncoder encoder, boolean continued) throws IOException {
        check();
        append(encoder.encode(tally.end(continued), tally.extent().payload()));
        queue.seal();
        writeCopies();
        closeIndex();
    }

    void abandon() {
        queue.abandon();
        try {
            closeIndex();
        } catch (IOException e) {
            // The failure that led here is the one to report.
        }
    }

    private void writeCopies() throws IOException {
        if (unwrittenCopies.size() > 0) {
            if (index == null) {
                index = new GrowingFile(segment.indexFile(), access);
            }
            index.append(ByteBuffer.wrap(unwrittenCopies.toByteArray()));
            unwrittenCopies.reset();
        }
    }

    private void closeIndex() throws IOException {
        if (index != null) {
            index.close();
        }
    }
}
