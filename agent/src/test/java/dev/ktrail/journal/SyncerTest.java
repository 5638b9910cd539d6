package dev.ktrail.journal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.ktrail.testing.Await;
import dev.ktrail.testing.Command;
import java.io.IOException;
import java.nio.file.ClosedFileSystemException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SyncerTest {
    @TempDir
    Path directory;

    @Test
    void tellsSinceWhenItIsStuck() throws IOException {
        Path fifo = directory.resolve("fifo");
        Command.of("mkfifo", fifo).run().ok();
        Syncer syncer = new Syncer();
        assertThat(syncer.sinceNs()).isEqualTo(Long.MAX_VALUE);
        long beforeNs = System.nanoTime();

        syncer.add(fifo);
        syncer.request();
        Await.until("the force", () -> syncer.sinceNs() != Long.MAX_VALUE);

        assertThat(syncer.sinceNs()).isBetween(beforeNs, System.nanoTime());
        assertThat(syncer.alive()).isTrue();
        Files.newOutputStream(fifo).close();
        syncer.close();
        assertThat(syncer.sinceNs()).isEqualTo(Long.MAX_VALUE);
        assertThat(syncer.alive()).isFalse();
    }

    @Test
    void anUnexpectedExceptionIsAFailureOfTheStore() throws IOException {
        Syncer syncer = new Syncer();
        try (FileSystem zip = FileSystems.newFileSystem(directory.resolve("zip"), Map.of("create", true))) {
            syncer.add(zip.getPath("file"));
        }

        syncer.close();

        assertThatIOException().isThrownBy(syncer::check).withCauseInstanceOf(ClosedFileSystemException.class);
    }
}
