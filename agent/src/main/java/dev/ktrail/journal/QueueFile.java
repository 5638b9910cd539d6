package dev.ktrail.journal;

import dev.ktrail.journal.frame.Frame;
import dev.ktrail.journal.frame.FrameWalker;
import dev.ktrail.journal.segment.Layout;
import dev.ktrail.journal.segment.Segment;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.AccessMode;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import net.openhft.chronicle.core.io.Closeable;

/**
 * A segment's queue file: a copy, by plain writes, of what Chronicle appends in memory. Zeros go ahead of a document
 * and its length word goes last, so at any moment the file reads as whole documents and then unwritten space.
 */
final class QueueFile {
    private static final int WORD = Integer.BYTES;
    private static final int STEP_BYTES = 64 << 10;
    private static final ByteBuffer ZEROS = ByteBuffer.allocateDirect(STEP_BYTES);

    private final Segment segment;
    private final Path path;
    private final MemoryQueue queue;
    private final GrowingFile space;
    private final FileChannel file;
    private final ByteBuffer step = ByteBuffer.allocate(STEP_BYTES);
    /** The aligned eight bytes that hold the last document's length word. */
    private final ByteBuffer commit = ByteBuffer.allocate(Long.BYTES);

    private long commitAt;
    /** The four bytes before the next document, which the queue in memory may not keep. */
    private int lastWord;

    private QueueFile(Segment segment, MemoryQueue queue, GrowingFile space, FileChannel file) {
        this.segment = segment;
        this.path = segment.queueFile();
        this.queue = queue;
        this.space = space;
        this.file = file;
    }

    static QueueFile create(Segment segment, Access access) throws IOException {
        MemoryQueue queue = new MemoryQueue();
        GrowingFile space = null;
        FileChannel file = null;
        try {
            space = new GrowingFile(segment.queueFile(), access);
            file = FileChannel.open(
                    segment.queueFile(), StandardOpenOption.READ, StandardOpenOption.WRITE, LinkOption.NOFOLLOW_LINKS);
            QueueFile created = new QueueFile(segment, queue, space, file);
            created.publish(0);
            return created;
        } catch (IOException | RuntimeException e) {
            Closeable.closeQuietly(queue, space, file);
            throw e;
        }
    }

    void append(Frame frame) throws IOException {
        long start = queue.end();
        queue.append(frame);
        publish(start);
        copy(Long.BYTES, queue.headBytes());
    }

    /** Writes to a file that someone has changed, or mounted over read-only, would go on succeeding. */
    void check() throws IOException {
        space.check();
        path.getFileSystem().provider().checkAccess(path, AccessMode.WRITE);
        // An older copy that is written over the file can have the right length.
        file.read(step.clear().limit(Long.BYTES), commitAt);
        if (!step.flip().equals(commit)) {
            throw FileStamp.changed(path, "overwrote");
        }
    }

    /** Its size in disk blocks. */
    long bytes() {
        return space.length();
    }

    /** Closes the queue and cuts off its unused part. */
    void seal() throws IOException {
        try (queue;
                space;
                file) {
            check();
            trim(segment, file, queue.end());
        }
    }

    /** Closes what can be closed, after a failure. */
    void abandon() {
        Closeable.closeQuietly(queue, space, file);
    }

    /** Ends a queue at {@code end} with Chronicle's end marker. */
    static void trim(Segment segment, FileChannel file, long end) throws IOException {
        putWord(file, end, FrameWalker.END_OF_QUEUE);
        file.truncate(end + WORD);
        Files.deleteIfExists(segment.metadataFile());
    }

    static void putWord(FileChannel file, long position, int word) throws IOException {
        ByteBuffer bytes = ByteBuffer.allocate(WORD).order(ByteOrder.LITTLE_ENDIAN);
        StoreDirectory.write(file, bytes.putInt(0, word), position);
    }

    /** Copies out all from the document at {@code start} on. */
    private void publish(long start) throws IOException {
        long needed = Layout.blocks(queue.end() + WORD);
        while (space.length() < needed) {
            space.append(ZEROS.slice(0, (int) Math.min(STEP_BYTES, needed - space.length())));
        }
        copy(start + WORD, queue.end());
        // The kernel may copy fewer than eight bytes one by one, and a tailer would see half a length.
        commitAt = start & -Long.BYTES;
        queue.read(commit.clear(), commitAt);
        if (commitAt < start) {
            commit.putInt(0, lastWord);
        }
        StoreDirectory.write(file, commit.duplicate(), commitAt);
        lastWord = step.getInt(step.limit() - WORD);
    }

    /** Leaves the last of it in {@link #step}. */
    private void copy(long from, long to) throws IOException {
        for (long at = from; at < to; at += STEP_BYTES) {
            step.clear().limit((int) Math.min(STEP_BYTES, to - at));
            StoreDirectory.write(file, queue.read(step, at), at);
        }
    }
}
