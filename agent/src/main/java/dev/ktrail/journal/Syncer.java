package dev.ktrail.journal;

import dev.ktrail.worker.Job;
import dev.ktrail.worker.Role;
import dev.ktrail.worker.Worker;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Forces files to disk on a worker of its own, one a step, so that a slow disk does not hold up the writer. */
final class Syncer implements Job, AutoCloseable {
    private static final Duration HEARTBEAT = Duration.ofSeconds(35);

    private final Set<Path> dirty = ConcurrentHashMap.newKeySet();
    private final Queue<Path> requested = new ArrayDeque<>();
    private final Semaphore requests = new Semaphore(0);
    private final AtomicReference<@Nullable IOException> failure = new AtomicReference<>();
    private final Worker worker = new Worker(Role.SYNC, this).start();
    private volatile boolean closed;

    /** Notes a file or directory for the next {@link #request}. */
    void add(Path path) {
        dirty.add(path);
    }

    void request() {
        if (!dirty.isEmpty()) {
            requests.release();
        }
    }

    Worker worker() {
        return worker;
    }

    /** Throws, once, what went wrong in the background. */
    void check() throws IOException {
        IOException failed = failure.getAndSet(null);
        if (failed != null) {
            throw failed;
        }
    }

    @Override
    public Duration longestWait() {
        return HEARTBEAT;
    }

    @Override
    public boolean await() throws InterruptedException {
        if (requested.isEmpty() && requests.tryAcquire(HEARTBEAT.toSeconds(), TimeUnit.SECONDS)) {
            requests.drainPermits();
            requested.addAll(dirty);
        }
        return !closed;
    }

    @Override
    public void step() {
        Path path = requested.poll();
        if (path != null && dirty.remove(path)) {
            force(path);
        }
    }

    /** Forces what is left on the caller's thread, since the worker may have died. */
    @Override
    public void close() {
        closed = true;
        requests.release();
        try {
            worker.join(Duration.ZERO);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        dirty.forEach(this::force);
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
