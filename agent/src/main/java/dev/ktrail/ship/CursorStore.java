package dev.ktrail.ship;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.ktrail.format.FileErrors;
import dev.ktrail.format.KtrailException;
import dev.ktrail.format.UsageException;
import dev.ktrail.format.WrittenPath;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Properties;
import org.jspecify.annotations.Nullable;

/** The state directory of one shipper: a lock, and the cursor in a file that is replaced whole and synced. */
public final class CursorStore implements AutoCloseable {
    private final Path directory;
    private final Path file;
    private final String owner;
    private final FileChannel lock;

    /** @param owner who receives the messages, such as {@code topic ktrail} */
    public CursorStore(Path directory, String owner) {
        this.directory = WrittenPath.checked(directory);
        this.file = directory.resolve("cursor");
        this.owner = owner;
        try {
            Files.createDirectories(directory);
            lock = FileChannel.open(directory.resolve("lock"), CREATE, WRITE);
            if (lock.tryLock() == null) {
                lock.close();
                throw new KtrailException(
                        "another shipper is using " + directory + "; stop it, or give this one its own --state");
            }
        } catch (IOException e) {
            throw unusable(e);
        }
    }

    /** Null if nothing has been delivered yet. */
    public @Nullable Cursor load() {
        Properties saved = new Properties();
        try (InputStream in = Files.newInputStream(file)) {
            saved.load(in);
            Cursor cursor = new Cursor(
                    required(saved, "run"),
                    Long.parseLong(required(saved, "mark_ns")),
                    Long.parseLong(saved.getProperty("calm_ns", "0")),
                    Long.parseLong(required(saved, "wall_ns")));
            // The first release knew only Kafka.
            String served = saved.containsKey("topic") ? "topic " + required(saved, "topic") : required(saved, "owner");
            if (!served.equals(owner)) {
                throw new UsageException(directory + " tells what " + served + " has received; give " + owner
                        + " its own --state, or remove " + file + " to send everything there");
            }
            return cursor;
        } catch (NoSuchFileException e) {
            return null;
        } catch (IllegalArgumentException e) {
            throw new KtrailException(
                    "the cursor " + file + " is damaged; remove it to send the whole recording again", e);
        } catch (IOException e) {
            throw unusable(e);
        }
    }

    /** @throws Destination.Failure if it may work later, as when the disk is full */
    public void save(Cursor cursor) {
        Properties saved = new Properties();
        saved.setProperty("owner", owner);
        saved.setProperty("run", cursor.run());
        saved.setProperty("mark_ns", Long.toString(cursor.markNs()));
        saved.setProperty("calm_ns", Long.toString(cursor.calmNs()));
        saved.setProperty("wall_ns", Long.toString(cursor.wallNs()));
        Path next = directory.resolve("cursor.next");
        try (FileChannel out = FileChannel.open(next, CREATE, WRITE, TRUNCATE_EXISTING);
                FileChannel folder = FileChannel.open(directory, READ)) {
            saved.store(Channels.newOutputStream(out), null);
            out.force(true);
            Files.move(next, file, StandardCopyOption.ATOMIC_MOVE);
            folder.force(true);
        } catch (NoSuchFileException | AccessDeniedException e) {
            throw unusable(e);
        } catch (IOException e) {
            throw new Destination.Failure(
                    "cannot keep the cursor in " + directory + ": " + FileErrors.reason(e) + "; make room on its disk",
                    0);
        }
    }

    @Override
    public void close() {
        try {
            lock.close();
        } catch (IOException e) {
            throw unusable(e);
        }
    }

    private static String required(Properties saved, String key) {
        String value = saved.getProperty(key);
        if (value == null) {
            throw new IllegalArgumentException("no " + key);
        }
        return value;
    }

    private KtrailException unusable(IOException e) {
        return new KtrailException(
                "cannot keep the cursor in " + directory + " (" + e + "); give --state a directory that you can write",
                e);
    }
}
