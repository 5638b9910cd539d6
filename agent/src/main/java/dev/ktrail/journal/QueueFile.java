package dev.ktrail.journal;

import dev.ktrail.journal.frame.Frame;
import dev.ktrail.journal.frame.FrameWalker;
import dev.ktrail.journal.segment.Layout;
import dev.ktrail.journal.segment.Segment;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import net.openhft.chronicle.bytes.Bytes;
import net.openhft.chronicle.queue.ChronicleQueue;
import net.openhft.chronicle.queue.ExcerptAppender;
import net.openhft.chronicle.queue.RollCycles;
import net.openhft.chronicle.queue.impl.single.SingleChronicleQueueBuilder;
import net.openhft.chronicle.wire.DocumentContext;

/**
 * A segment's Chronicle queue, and the only class that uses Chronicle. Chronicle writes through a mapping of a sparse
 * file, where a full disk is a SIGBUS at some later instruction. So each block is first written as zeros, the ordinary
 * way, and a full disk is an {@link IOException} here.
 */
final class QueueFile {
    /** Chronicle maps a quarter of this beyond each block, and that must hold the largest frame. */
    private static final int BLOCK_SIZE = 8 << 20;
    /** Chronicle's own index is as small as it can be: we do not use it, and no checksum covers it. */
    private static final int INDEX_COUNT = 16;

    private static final int INDEX_SPACING = 1 << 14;
    /** Room for Chronicle's index documents and end marker. */
    private static final int SLACK_BYTES = 1024;

    private static final ByteBuffer ZEROS = ByteBuffer.allocateDirect(128 << 10);

    private final Segment segment;
    private final FileChannel file;
    private final ChronicleQueue queue;
    private final ExcerptAppender appender;
    private long end = SLACK_BYTES;
    private long reserved;

    private QueueFile(Segment segment, FileChannel file, ChronicleQueue queue, ExcerptAppender appender) {
        this.segment = segment;
        this.file = file;
        this.queue = queue;
        this.appender = appender;
    }

    static QueueFile create(Segment segment, Access access) throws IOException {
        try (FileChannel metadata = access.createFile(segment.metadataFile())) {
            zero(metadata, 0, Layout.BLOCK_BYTES);
        }
        // A clock that stands still keeps the queue in one file, whatever the wall clock does.
        ChronicleQueue queue = SingleChronicleQueueBuilder.binary(segment.directory())
                .rollCycle(RollCycles.FAST_DAILY)
                .timeProvider(() -> 0)
                .blockSize(BLOCK_SIZE)
                .indexCount(INDEX_COUNT)
                .indexSpacing(INDEX_SPACING)
                .build();
        try {
            ExcerptAppender appender = queue.createAppender();
            // The thread that closes the writer need not be the one that wrote.
            appender.singleThreadedCheckDisabled(true);
            // Only now: a new appender that finds a file waits ten seconds for someone to write its header.
            return new QueueFile(segment, access.createFile(segment.queueFile()), queue, appender);
        } catch (IOException | RuntimeException | InternalError e) {
            queue.close();
            throw e;
        }
    }

    void append(Frame frame) throws IOException {
        long needed = Layout.blocks(end + Frame.documentBytes(frame.length()) + SLACK_BYTES);
        if (needed > reserved) {
            zero(file, reserved, needed);
            reserved = needed;
        }
        try (DocumentContext document = appender.writingDocument()) {
            Bytes<?> bytes = document.wire().bytes();
            bytes.write(frame.bytes().array(), frame.bytes().arrayOffset(), frame.length());
            end = (bytes.writePosition() + 3) & ~3;
        }
    }

    /** Its size in disk blocks. */
    long bytes() {
        return reserved;
    }

    /** Closes the queue and cuts off its unused part. */
    void seal() throws IOException {
        try (file) {
            queue.close();
            trim(segment, file, end);
        }
    }

    /** Closes what can be closed, after a failure. */
    void abandon() {
        try (file) {
            queue.close();
        } catch (IOException | RuntimeException | InternalError e) {
            // The failure that led here is the one to report.
        }
    }

    /** Ends a queue at {@code end} with Chronicle's end marker. It then has no holes, and needs no locks. */
    static void trim(Segment segment, FileChannel file, long end) throws IOException {
        putWord(file, end, FrameWalker.END_OF_QUEUE);
        file.truncate(end + Integer.BYTES);
        Files.deleteIfExists(segment.metadataFile());
    }

    static void putWord(FileChannel file, long position, int word) throws IOException {
        ByteBuffer bytes = ByteBuffer.allocate(Integer.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        StoreDirectory.write(file, bytes.putInt(0, word), position);
    }

    private static void zero(FileChannel file, long from, long to) throws IOException {
        for (long at = from; at < to; at += ZEROS.capacity()) {
            StoreDirectory.write(file, ZEROS.slice(0, (int) Math.min(ZEROS.capacity(), to - at)), at);
        }
    }
}
