package dev.ktrail.journal;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Forces files to disk on a thread of its own, so that a slow disk does not hold up the writer. */
final class Syncer implements AutoCloseable {
    private final Set<Path> dirty = ConcurrentHashMap.newKeySet();
    private final Semaphore requests = new Semaphore(0);
    private final AtomicReference<@Nullable IOException> failure = new AtomicReference<>();
    private final Thread thread = new Thread(this::run, "ktrail-sync");
    private volatile boolean closed;
    private volatile long sinceNs = Long.MAX_VALUE;

    Syncer() {
        thread.setDaemon(true);
        thread.start();
    }

    /** Notes a file or directory for the next {@link #request}. */
    void add(Path path) {
        dirty.add(path);
    }

    void request() {
        requests.release();
    }

    /** When the force under way began, by {@link System#nanoTime}; the end of time if there is none. */
    long sinceNs() {
        return sinceNs;
    }

    boolean alive() {
        return thread.isAlive();
    }

    /** Throws, once, what went wrong in the background. */
    void check() throws IOException {
        IOException failed = failure.getAndSet(null);
        if (failed != null) {
            throw failed;
        }
    }

    /** Forces what is left, and waits for that. */
    @Override
    public void close() {
        closed = true;
        request();
        try {
            thread.join();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void run() {
        boolean last = false;
        while (!last) {
            requests.acquireUninterruptibly();
            requests.drainPermits();
            last = closed;
            try {
                for (Path path : dirty.toArray(Path[]::new)) {
                    dirty.remove(path);
                    sinceNs = System.nanoTime();
                    force(path);
                }
            } catch (RuntimeException | Error e) {
                failure.set(new IOException(e));
            } finally {
                sinceNs = Long.MAX_VALUE;
            }
        }
    }

    /** On Linux any descriptor will do. */
    private void force(Path path) {
        try (FileChannel file = FileChannel.open(path)) {
            file.force(false);
        } catch (NoSuchFileException | AccessDeniedException e) {
            // Pruned meanwhile; or the writer finds out at its next batch.
        } catch (IOException e) {
            // Not every file system can force a directory.
            if (!Files.isDirectory(path)) {
                failure.set(e);
            }
        }
    }
}
