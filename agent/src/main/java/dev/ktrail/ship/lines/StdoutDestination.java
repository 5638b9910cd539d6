package dev.ktrail.ship.lines;

import dev.ktrail.format.FileErrors;
import dev.ktrail.format.KtrailException;
import dev.ktrail.ship.Destination;
import dev.ktrail.ship.Message;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/**
 * Prints JSON lines. They count as acknowledged once a pipe's reader has taken them, or a file's disk has them. Stdout
 * cannot be opened again, so a failure is final.
 */
public final class StdoutDestination implements Destination {
    private static final Path STDOUT = Path.of("/proc/self/fd/1");
    private static final long FIRST_PAUSE_NS = 100_000;
    private static final long LONGEST_PAUSE_NS = 200_000_000;

    private final FileOutputStream out = new FileOutputStream(FileDescriptor.out);
    private final BooleanSupplier readerGone;

    /** @param readerGone whether the pipe has lost its last reader */
    public StdoutDestination(BooleanSupplier readerGone) {
        this.readerGone = readerGone;
    }

    @Override
    public void deliver(List<Message> messages) {
        try {
            out.write(JsonLines.of(messages).array());
            if (Files.isRegularFile(STDOUT)) {
                FileDescriptor.out.sync();
            } else if (isPipe()) {
                awaitReader();
            }
        } catch (IOException e) {
            throw new KtrailException(
                    "cannot ship to stdout: " + FileErrors.reason(e) + "; the next start sends the rest", e);
        }
    }

    /** A write that fits the pipe's buffer succeeds, though the reader may leave without looking at it. */
    private void awaitReader() throws IOException {
        // This is FIONREAD, which either end of a pipe answers. Closing the stream would close stdout.
        FileInputStream unread = new FileInputStream(FileDescriptor.out);
        for (long pauseNs = FIRST_PAUSE_NS; unread.available() > 0; pauseNs = Math.min(2 * pauseNs, LONGEST_PAUSE_NS)) {
            if (readerGone.getAsBoolean() && unread.available() > 0) {
                throw new IOException("Broken pipe");
            }
            LockSupport.parkNanos(pauseNs);
        }
    }

    /** S_ISFIFO. */
    private static boolean isPipe() throws IOException {
        return ((int) Files.getAttribute(STDOUT, "unix:mode") & 0xf000) == 0x1000;
    }
}
