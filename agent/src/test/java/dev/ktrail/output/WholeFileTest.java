package dev.ktrail.output;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ktrail.format.KtrailException;
import dev.ktrail.testing.Command;
import dev.ktrail.testing.Running;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WholeFileTest {
    @TempDir
    Path directory;

    private static int put(FileChannel file, String text) throws IOException {
        return file.write(StandardCharsets.UTF_8.encode(text));
    }

    private static String mode(Path path) throws IOException {
        return PosixFilePermissions.toString(Files.getPosixFilePermissions(path));
    }

    @Test
    void replacesAFileOnlyOnceTheNewOneIsComplete() throws IOException {
        Path target = Files.writeString(directory.resolve("out"), "old");

        WholeFile.write(target, file -> {
            put(file, "new");
            return assertThat(target).hasContent("old");
        });

        assertThat(target).hasContent("new");
        assertThat(mode(target)).isEqualTo("rw-------");
        assertThat(directory.toFile().list()).containsExactly("out");
    }

    @Test
    void leavesNothingOfAFailure() throws IOException {
        Path target = Files.writeString(directory.resolve("out"), "old");

        assertThatThrownBy(() -> WholeFile.write(target, file -> {
                    put(file, "half");
                    throw new UncheckedIOException(new IOException("No space left on device"));
                }))
                .hasMessageStartingWith("cannot write " + target + ": No space left on device;");
        assertThatThrownBy(() -> WholeFile.writeDirectory(directory.resolve("folder"), members -> {
                    put(members.create(Path.of("inner/file")), "half");
                    throw new KtrailException("bad input");
                }))
                .hasMessage("bad input");

        assertThat(target).hasContent("old");
        assertThat(directory.toFile().list()).containsExactly("out");
    }

    @Test
    void writesAPrivateDirectoryButReplacesNone() throws IOException {
        Path target = directory.resolve("folder");

        WholeFile.writeDirectory(target, members -> put(members.create(Path.of("inner/file")), "text"));

        assertThat(target.resolve("inner/file")).hasContent("text");
        assertThat(List.of(mode(target), mode(target.resolve("inner")))).containsOnly("rwx------");
        assertThatThrownBy(() -> WholeFile.writeDirectory(target, _ -> 0)).hasMessageContaining("it exists");
        assertThatThrownBy(() -> WholeFile.write(target, _ -> 0)).hasMessageContaining("it is a directory");
        assertThatThrownBy(() -> WholeFile.write(directory.resolve("no/file"), _ -> 0))
                .hasMessageContaining("No such file");
    }

    @Test
    void writesThroughAFifoAndLeavesItThere() {
        Path fifo = directory.resolve("fifo");
        Command.of("mkfifo", fifo).run().ok();
        try (Running reader = Command.of("cat", fifo).start()) {
            WholeFile.write(fifo, file -> put(file, "text"));

            assertThat(reader.await().stdout()).isEqualTo("text");
        }
        Command.of("test", "-p", fifo).run().ok();
    }
}
