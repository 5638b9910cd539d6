package dev.ktrail.inventory;

import dev.ktrail.format.FileErrors;
import dev.ktrail.format.fact.Feature;
import dev.ktrail.format.fact.HookInventory.Livepatch;
import dev.ktrail.format.fact.HookInventory.PatchedFunction;
import dev.ktrail.linux.Proc;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads {@code /sys/kernel/livepatch/PATCH/OBJECT/FUNCTION,SYMPOS}. */
final class Livepatches {

    private final Path root;
    private final Features features;
    private boolean failed;

    Livepatches(KernelPaths paths, Features features) {
        this.root = paths.of("sys/kernel/livepatch");
        this.features = features;
    }

    /** Null if they cannot be read. A kernel without livepatch has no folder, and no patches. */
    @Nullable
    List<Livepatch> read() {
        try {
            List<Livepatch> patches = KernelPaths.provided(root) ? patches() : List.of();
            if (failed) {
                features.available(Feature.LIVEPATCH_LIST);
            }
            return patches;
        } catch (IOException e) {
            failed = true;
            features.missing(
                    Feature.LIVEPATCH_LIST,
                    "cannot read /sys/kernel/livepatch: " + FileErrors.reason(e),
                    "livepatches are not named, and their state is not followed",
                    "mount sysfs, and leave that folder unmasked");
            return null;
        }
    }

    private List<Livepatch> patches() throws IOException {
        List<Livepatch> patches = new ArrayList<>();
        for (Path patch : entries(root)) {
            try {
                List<PatchedFunction> functions = functions(patch);
                // In this order, a transition that begins between the two reads does not look complete.
                boolean enabled = flag(patch.resolve("enabled"));
                boolean transition = flag(patch.resolve("transition"));
                Boolean replace = KernelPaths.flag(patch.resolve("replace"));
                patches.add(new Livepatch(patch.getFileName().toString(), enabled, transition, replace, functions));
            } catch (IOException e) {
                // One that is being added or removed lacks files, or fails to read them with ENODEV.
                if (Files.exists(patch.resolve("enabled")) && !(e instanceof NoSuchFileException)) {
                    throw e;
                }
            }
        }
        return patches;
    }

    private static List<PatchedFunction> functions(Path patch) throws IOException {
        List<PatchedFunction> functions = new ArrayList<>();
        for (Path object : entries(patch)) {
            for (String entry : Proc.names(object)) {
                int comma = entry.lastIndexOf(',');
                if (comma > 0 && entry.substring(comma + 1).matches("\\d{1,9}")) {
                    functions.add(new PatchedFunction(
                            object.getFileName().toString(),
                            entry.substring(0, comma),
                            Integer.parseInt(entry.substring(comma + 1))));
                }
            }
        }
        return functions;
    }

    private static List<Path> entries(Path folder) throws IOException {
        try (Stream<Path> entries = Files.list(folder)) {
            return entries.sorted().toList();
        } catch (UncheckedIOException e) {
            throw new IOException(e.getCause());
        }
    }

    private static boolean flag(Path file) throws IOException {
        return !Files.readString(file).strip().equals("0");
    }
}
