package dev.ktrail.journal;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/**
 * A new file that grows only by O_APPEND. A write at an offset would restore the length after a truncation; this way
 * the length stays wrong, and the next {@link #check} sees it however the two raced.
 */
final class GrowingFile implements AutoCloseable {
    private final FileChannel channel;
    private FileStamp stamp;

    GrowingFile(Path path, Access access) throws IOException {
        access.createFile(path).close();
        stamp = FileStamp.of(path).withLength(0);
        channel = FileChannel.open(path, StandardOpenOption.APPEND, LinkOption.NOFOLLOW_LINKS);
    }

    long length() {
        return stamp.length();
    }

    void append(ByteBuffer bytes) throws IOException {
        while (bytes.hasRemaining()) {
            stamp = stamp.withLength(length() + channel.write(bytes));
        }
    }

    /** Throws if the file was removed, replaced, cut or extended. */
    void check() throws IOException {
        stamp.check();
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }
}
