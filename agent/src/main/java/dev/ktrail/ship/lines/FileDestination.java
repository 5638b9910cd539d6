package dev.ktrail.ship.lines;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;

import dev.ktrail.format.FileErrors;
import dev.ktrail.format.UsageException;
import dev.ktrail.format.WrittenPath;
import dev.ktrail.ship.Destination;
import dev.ktrail.ship.Message;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Appends to a file of JSON lines; a line counts as acknowledged once it is on the disk. The file is opened by name for
 * each delivery, so a rotation needs no signal.
 */
public final class FileDestination implements Destination {
    private static final int ATTEMPTS = 5;

    private final Path path;
    private final Path folder;

    public FileDestination(Path path) {
        this.path = WrittenPath.checked(path).toAbsolutePath();
        if (Files.exists(this.path) && !Files.isRegularFile(this.path)) {
            throw new UsageException(path + " is not a regular file; name one, or use --to - for a pipe or a device");
        }
        folder = Objects.requireNonNull(this.path.getParent());
        if (!Files.isDirectory(folder)) {
            throw new UsageException("cannot ship to " + path
                    + ": its folder does not exist or is closed to this user; make it, or name another file");
        }
    }

    @Override
    public void deliver(List<Message> messages) {
        try {
            for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
                if (append(messages)) {
                    return;
                }
            }
            throw new IOException("it keeps being replaced or truncated");
        } catch (IOException e) {
            throw failure(e, 0);
        }
    }

    /** False if the file was made or rotated meanwhile, when the lines may have missed the copy that is kept. */
    private boolean append(List<Message> messages) throws IOException {
        Object file = identity();
        try (FileChannel out = FileChannel.open(path, CREATE, APPEND);
                FileChannel in = FileChannel.open(path, READ);
                // Another shipper's line, while it is being written, would look torn.
                FileLock _ = out.lock()) {
            if (file == null || !file.equals(identity())) {
                return false;
            }
            ByteBuffer lines = JsonLines.of(messages);
            lines.position(mend(LastLine.of(in), out, messages));
            long end = out.size() + lines.remaining();
            try {
                write(out, lines);
            } catch (IOException e) {
                sync(out);
                throw failure(e, JsonLines.written(lines));
            }
            sync(out);
            return file.equals(identity()) && out.size() >= end;
        }
    }

    /**
     * A torn line is finished where possible: whoever tails the file takes a cut for a rotation, and reads it all again.
     *
     * @return how many bytes of the messages the file has already
     */
    private static int mend(LastLine last, FileChannel out, List<Message> messages) throws IOException {
        if (last.isEmpty() || last.isStartOf(messages.getFirst().json())) {
            return last.bytes().length;
        }
        for (Message message : messages) {
            if (last.isStartOf(message.json())) {
                write(out, JsonLines.of(List.of(message)).position(last.bytes().length));
                return 0;
            }
        }
        if (last.isTornMessage()) {
            // It was never acknowledged, so it comes again.
            out.truncate(last.start());
        } else {
            write(out, ByteBuffer.wrap(new byte[] {'\n'}));
        }
        return 0;
    }

    private static void write(FileChannel out, ByteBuffer bytes) throws IOException {
        while (bytes.hasRemaining()) {
            out.write(bytes);
        }
    }

    /** The folder too, since the file's name may be new. */
    private void sync(FileChannel out) throws IOException {
        out.force(false);
        try (FileChannel names = FileChannel.open(folder, READ)) {
            names.force(true);
        }
    }

    /** The device and inode that the name leads to; null if there is no such file. */
    private @Nullable Object identity() throws IOException {
        try {
            return Files.readAttributes(path, BasicFileAttributes.class).fileKey();
        } catch (NoSuchFileException e) {
            return null;
        }
    }

    private Failure failure(IOException cause, int acknowledged) {
        return new Failure(
                "cannot ship to " + path + ": " + FileErrors.reason(cause)
                        + "; make room on its disk, and let this user read and write the file and its folder",
                acknowledged);
    }
}
