package dev.ktrail.journal;

import dev.ktrail.format.KtrailException;
import dev.ktrail.format.RecordStream;
import dev.ktrail.journal.segment.Layout;
import dev.ktrail.journal.segment.Listing;
import dev.ktrail.journal.segment.Segment;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** A recording's directory while a recorder holds it. */
final class StoreDirectory {
    private final Path named;
    private final Access wanted;
    private Path root;
    private Access access;
    private @Nullable RecordingLock lock;

    StoreDirectory(JournalSettings settings) {
        named = root = settings.directory();
        wanted = access = Access.of(settings);
    }

    /** With links resolved, so that changing one later cannot redirect the recorder. */
    Path root() {
        return root;
    }

    Access access() {
        return access;
    }

    boolean held() {
        return lock != null && lock.valid();
    }

    void check() throws IOException {
        if (!held()) {
            Path marker = Layout.marker(root);
            throw FileStamp.changed(marker, Files.exists(marker) ? "replaced" : "removed");
        }
    }

    /**
     * Creates the directory if need be, and locks it.
     *
     * @throws KtrailException if it is foreign, of a newer format or another recorder's
     */
    void claim(boolean overwrite) throws IOException {
        release();
        Journal.Content content = Journal.inspect(root);
        if (content == Journal.Content.FOREIGN) {
            throw new KtrailException("cannot record to " + named + ": it is "
                    + (Files.isDirectory(root) ? "not empty, and is not a ktrail recording" : "not a directory")
                    + "; name a new or empty directory");
        }
        if (!Files.exists(root)) {
            createRoot();
        }
        root = root.toRealPath();
        lock();
        boolean continued = content == Journal.Content.RECORDING && !overwrite;
        access = continued ? wanted.ownedLike(Layout.marker(root)) : wanted;
        if (overwrite) {
            clear();
        }
        if (!access.holdsFor(root, true) || !access.holdsFor(Layout.marker(root), false)) {
            // Changing the marker's mode opens and closes it, which would drop the lock unnoticed.
            release();
            access.applyToAll(root);
            lock();
        }
    }

    void createFolders() throws IOException {
        access.ensureDirectory(Layout.blobs(root));
        for (RecordStream stream : RecordStream.values()) {
            access.ensureDirectory(root.resolve(stream.label()));
        }
    }

    void release() {
        if (lock != null) {
            lock.release();
            lock = null;
        }
    }

    /** Deletes a directory of files, or whatever has taken its place, and follows no link. */
    static void delete(Path directory) throws IOException {
        if (Files.isDirectory(directory, LinkOption.NOFOLLOW_LINKS)) {
            for (String name : Layout.names(directory)) {
                Files.deleteIfExists(directory.resolve(name));
            }
        }
        Files.deleteIfExists(directory);
    }

    static void write(FileChannel file, ByteBuffer bytes, long position) throws IOException {
        for (long at = position; bytes.hasRemaining(); ) {
            at += file.write(bytes, at);
        }
    }

    private void createRoot() throws IOException {
        Path parent = root.toAbsolutePath().getParent();
        if (parent != null && !Files.isDirectory(parent)) {
            Files.createDirectories(parent);
        }
        try {
            Access.createPrivateDirectory(root);
        } catch (FileAlreadyExistsException e) {
            // Another recorder was quicker; the lock decides.
        }
    }

    private void lock() throws IOException {
        lock = RecordingLock.acquire(Layout.marker(root));
        if (lock == null) {
            throw new KtrailException("cannot record to " + named
                    + ": another recorder is writing to it; stop that one, or name another directory");
        }
    }

    private void clear() throws IOException {
        createFolders();
        for (RecordStream stream : RecordStream.values()) {
            Listing listing = Listing.of(root, stream);
            for (Segment segment : listing.leftovers()) {
                delete(segment.directory());
            }
            for (Segment segment : listing.segments()) {
                delete(segment.directory());
            }
            Segment pruned = listing.pruned();
            if (pruned != null) {
                Files.delete(pruned.tombstone());
            }
        }
    }
}
