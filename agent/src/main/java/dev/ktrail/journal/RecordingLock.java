package dev.ktrail.journal;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a second recorder out with POSIX locks on the marker. They die with their process, so neither a kill nor a
 * reused pid leaves one behind; but they also end when the process closes any descriptor of the file.
 */
final class RecordingLock {
    private static final int EXCLUSION_BYTE = 0;
    /** Locked apart, so that asking whether a recorder runs cannot turn one away. */
    private static final int PRESENCE_BYTE = 1;

    private final Path marker;
    private final FileChannel channel;
    private final @Nullable Object fileKey;

    private RecordingLock(Path marker, FileChannel channel) throws IOException {
        this.marker = marker;
        this.channel = channel;
        this.fileKey = fileKey(marker);
    }

    /** Creates the marker if need be. Null if another recorder holds it. */
    static @Nullable RecordingLock acquire(Path marker) throws IOException {
        Set<OpenOption> options = Set.of(
                StandardOpenOption.CREATE,
                StandardOpenOption.READ,
                StandardOpenOption.WRITE,
                LinkOption.NOFOLLOW_LINKS);
        FileChannel channel = FileChannel.open(
                marker, options, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
        RecordingLock lock = null;
        try {
            if (channel.tryLock(EXCLUSION_BYTE, 1, false) != null) {
                channel.lock(PRESENCE_BYTE, 1, false);
                lock = new RecordingLock(marker, channel);
            }
            return lock;
        } catch (OverlappingFileLockException e) {
            return null;
        } finally {
            if (lock == null) {
                channel.close();
            }
        }
    }

    static boolean isHeld(Path marker) {
        if (!Files.isRegularFile(marker)) {
            return false;
        }
        try (FileChannel channel = FileChannel.open(marker)) {
            return channel.tryLock(PRESENCE_BYTE, 1, true) == null;
        } catch (OverlappingFileLockException e) {
            return true;
        } catch (IOException e) {
            return false;
        }
    }

    /** False once the marker has been removed or replaced. */
    boolean valid() {
        try {
            return Objects.equals(fileKey, fileKey(marker));
        } catch (IOException e) {
            return false;
        }
    }

    void release() {
        try {
            channel.close();
        } catch (IOException e) {
            // The descriptor, and with it the lock, is gone either way.
        }
    }

    private static @Nullable Object fileKey(Path file) throws IOException {
        return Files.readAttributes(file, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS)
                .fileKey();
    }
}
