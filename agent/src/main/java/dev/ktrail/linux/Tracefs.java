package dev.ktrail.linux;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Finds tracefs. ktrail never mounts it. */
public final class Tracefs {
    /** What to tell someone for whom {@link #locate} found nothing. */
    public static final String REMEDY =
            "mount it with `mount -t tracefs nodev /sys/kernel/tracing`, and run as a user who may read it";

    private static final List<Path> USUAL =
            List.of(Path.of("/sys/kernel/tracing"), Path.of("/sys/kernel/debug/tracing"));

    private Tracefs() {}

    /** The first mount that this process may look into. */
    public static Optional<Path> locate() {
        return firstUsable(USUAL).or(() -> firstUsable(mounts()));
    }

    private static Optional<Path> firstUsable(List<Path> candidates) {
        for (Path root : candidates) {
            if (Files.isDirectory(root.resolve("events"))) {
                return Optional.of(root);
            }
        }
        return Optional.empty();
    }

    private static List<Path> mounts() {
        List<Path> mounts = new ArrayList<>();
        try {
            for (String line : Files.readAllLines(Path.of("/proc/self/mounts"), StandardCharsets.ISO_8859_1)) {
                String[] fields = line.split(" ", -1);
                if (fields.length > 2 && fields[2].equals("tracefs")) {
                    mounts.add(Path.of(fields[1].replace("\\040", " ")));
                }
            }
        } catch (IOException noProc) {
            return List.of();
        }
        return mounts;
    }
}
