package dev.ktrail.perfdata;

import dev.ktrail.format.FileErrors;
import dev.ktrail.format.KtrailException;
import dev.ktrail.perfdata.file.FileFormat;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.jspecify.annotations.Nullable;

/**
 * A stream that can be read only once. Commands may need its end first, or two passes, so it is copied to a temporary
 * file that has no name; only following reads it as it comes.
 */
final class Pipe {
    private final String name;
    private final InputStream stream;
    private final ByteBuffer start;
    private @Nullable FileChannel copy;
    private boolean spent;

    Pipe(String name, InputStream stream) throws IOException {
        this.name = name;
        this.stream = stream;
        byte[] first = new byte[FileFormat.PIPE_HEADER_BYTES];
        int count = stream.readNBytes(first, 0, first.length);
        this.start = ByteBuffer.wrap(first, 0, count).order(ByteOrder.LITTLE_ENDIAN);
    }

    /** Its first bytes. */
    ByteBuffer start() {
        return start;
    }

    Input open(boolean follow) throws IOException {
        if (copy != null) {
            return Input.borrow(name, copy);
        }
        if (spent) {
            throw new KtrailException("cannot read " + name + " twice; leave out --follow, or save it to a file");
        }
        spent = true;
        if (follow && Input.isPipeMode(start)) {
            return Input.live(name, Channels.newChannel(stream));
        }
        copy = copy();
        return Input.borrow(name, copy);
    }

    private FileChannel copy() {
        String configured = System.getenv("TMPDIR");
        Path directory = Path.of(configured == null || configured.isEmpty() ? "/tmp" : configured);
        try {
            Path path = Files.createTempFile(directory, "ktrail-", ".data");
            // On Linux this option unlinks at once, so not even a kill leaves the copy behind.
            FileChannel file = FileChannel.open(
                    path, StandardOpenOption.READ, StandardOpenOption.WRITE, StandardOpenOption.DELETE_ON_CLOSE);
            OutputStream out = Channels.newOutputStream(file);
            out.write(start.array(), 0, start.limit());
            byte[] buffer = new byte[1 << 16];
            for (int count = stream.read(buffer); count >= 0; count = stream.read(buffer)) {
                out.write(buffer, 0, count);
            }
            return file;
        } catch (IOException e) {
            throw new KtrailException(
                    "cannot keep a copy of " + name + " in " + directory + ": " + FileErrors.reason(e)
                            + "; set TMPDIR to a directory with room, or read it as it comes with --follow",
                    e);
        }
    }
}
