package dev.ktrail.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;

/** Folders that last until the test JVM ends, for what outlives a {@code @TempDir}. Any user can read them. */
public final class Scratch {
    private static final Path ROOT = createRoot();

    private Scratch() {}

    public static Path directory(String prefix) {
        return create(ROOT, prefix);
    }

    private static Path createRoot() {
        Path root = create(Path.of(System.getProperty("java.io.tmpdir")), "ktrail-test");
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            try {
                new ProcessBuilder("rm", "-rf", "--one-file-system", root.toString())
                        .start()
                        .onExit()
                        .join();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }));
        return root;
    }

    private static Path create(Path parent, String prefix) {
        try {
            return Files.setPosixFilePermissions(
                    Files.createTempDirectory(parent, prefix + "-"), PosixFilePermissions.fromString("rwxr-xr-x"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
