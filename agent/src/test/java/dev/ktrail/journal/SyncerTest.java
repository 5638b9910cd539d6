package dev.ktrail.journal;

import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.ktrail.testing.Await;
import dev.ktrail.testing.Command;
import dev.ktrail.worker.Worker.State;
import java.io.IOException;
import java.nio.file.ClosedFileSystemException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SyncerTest {
    @TempDir
    Path directory;

    /** Opening a FIFO waits for its other end, as a force waits for a disk. */
    @Test
    void aForceThatHangsStallsItsWorkerAndNotTheWriter() throws IOException {
        Path fifo = directory.resolve("fifo");
        Command.of("mkfifo", fifo).run().ok();
        try (Syncer syncer = new Syncer()) {
            syncer.add(fifo);
            syncer.request();

            // An idle worker has 35 s to be heard from, and one in a step has 30.
            long halfAMinute = Duration.ofSeconds(30).toNanos();
            Await.until("the force", () -> syncer.worker().state(System.nanoTime() + halfAMinute) == State.STALLED);
            syncer.check();
            Files.newOutputStream(fifo).close();
            Await.until("its end", () -> syncer.worker().state(System.nanoTime() + halfAMinute) == State.UP);
        }
    }

    @Test
    void whatADeadWorkerLeftIsForcedOnClosing() throws IOException {
        Syncer syncer = new Syncer();
        try (FileSystem zip = FileSystems.newFileSystem(directory.resolve("zip"), Map.of("create", true))) {
            syncer.add(zip.getPath("file"));
        }
        syncer.request();
        Await.until("its death", () -> syncer.worker().failure() instanceof ClosedFileSystemException);
        syncer.add(Path.of("/dev/null"));

        syncer.close();

        assertThatIOException().isThrownBy(syncer::check).withMessageContaining("Invalid argument");
    }
}
