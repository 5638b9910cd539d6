package dev.ktrail.linux;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Finds tracefs. ktrail never mounts it. */
public final class Tracefs {
    /** Why {@link #locate} finds nothing. */
    public record Obstacle(String cause, String remedy) {}

    private static final List<Path> USUAL =
            List.of(Path.of("/sys/kernel/tracing"), Path.of("/sys/kernel/debug/tracing"));

    private Tracefs() {}

    /** The first mount that this process may look into. */
    public static Optional<Path> locate() {
        return firstUsable(USUAL).or(() -> firstUsable(mounts()));
    }

    /** A kernel that boots in confidentiality lockdown lets tracefs be mounted, but puts nothing in it. */
    public static Obstacle obstacle() {
        List<Path> mounts = mounts().stream().filter(root -> !isUsable(root)).toList();
        boolean empty = mounts.stream().anyMatch(root -> Files.isReadable(root) && Files.isExecutable(root));
        Lockdown mode = Lockdown.current();
        if (mode == Lockdown.CONFIDENTIALITY || (empty && mode == Lockdown.UNKNOWN)) {
            return new Obstacle(
                    "the kernel's confidentiality lockdown keeps tracefs empty",
                    "boot with lockdown=integrity instead");
        }
        return mounts.isEmpty()
                ? new Obstacle(
                        "tracefs is not mounted",
                        "mount it with `mount -t tracefs nodev /sys/kernel/tracing`, and run as a user who may read it")
                : new Obstacle(
                        "tracefs is not readable at " + mounts.getFirst(), "run as root, or with CAP_DAC_READ_SEARCH");
    }

    private static Optional<Path> firstUsable(List<Path> candidates) {
        return candidates.stream().filter(Tracefs::isUsable).findFirst();
    }

    private static boolean isUsable(Path root) {
        return Files.isDirectory(root.resolve("events"));
    }

    private static List<Path> mounts() {
        List<Path> mounts = new ArrayList<>();
        for (String line : Proc.lines(Path.of("/proc/self/mounts"))) {
            String[] fields = line.split(" ", -1);
            if (fields.length > 2) {
                // A later mount at the same place hides the earlier one.
                String point = fields[1].replace("\\040", " ");
                mounts.removeIf(mount -> mount.toString().equals(point));
                if (fields[2].equals("tracefs")) {
                    mounts.add(Path.of(point));
                }
            }
        }
        return mounts;
    }
}
