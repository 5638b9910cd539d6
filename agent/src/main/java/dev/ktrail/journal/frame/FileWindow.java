package dev.ktrail.journal.frame;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;

/** A movable piece of a file. It is read, never mapped, because a mapped file that shrinks faults its reader. */
final class FileWindow implements AutoCloseable {
    static final int STEP_BYTES = 64 << 10;

    /** Far beyond any segment; it bounds the search through a sparse file. */
    private static final long MAX_FILE_BYTES = 1L << 30;

    private final FileChannel file;
    private ByteBuffer bytes;
    private long start;

    FileWindow(Path path) throws IOException {
        BasicFileAttributes attributes = Files.readAttributes(path, BasicFileAttributes.class);
        if (!attributes.isRegularFile()) {
            // Opening a FIFO would never return.
            throw new FileSystemException(path.toString(), null, "Not a regular file");
        }
        file = FileChannel.open(path);
        bytes = allocate((int) Math.min(attributes.size(), STEP_BYTES)).limit(0);
    }

    /** Where the file's bytes at {@code position} stand in {@link #bytes}; -1 if it ends within {@code length}. */
    int reach(long position, int length) throws IOException {
        if (position >= start && position + length <= start + bytes.limit()) {
            return (int) (position - start);
        }
        if (position + length > MAX_FILE_BYTES) {
            return -1;
        }
        if (bytes.capacity() < length) {
            bytes = allocate(length + STEP_BYTES);
        }
        start = position;
        bytes.clear().limit(Math.min(bytes.capacity(), length + STEP_BYTES));
        try {
            int read = 0;
            while (bytes.position() < length && read >= 0) {
                read = file.read(bytes, position + bytes.position());
            }
        } finally {
            bytes.flip();
        }
        return bytes.limit() >= length ? 0 : -1;
    }

    ByteBuffer bytes() {
        return bytes;
    }

    /** Makes the next {@link #reach} see what has been written since. */
    void forget() {
        bytes.limit(0);
    }

    private static ByteBuffer allocate(int capacity) {
        return ByteBuffer.allocate(capacity).order(ByteOrder.LITTLE_ENDIAN);
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
