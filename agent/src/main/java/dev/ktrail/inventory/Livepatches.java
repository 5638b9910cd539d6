package dev.ktrail.inventory;

import dev.ktrail.format.fact.HookInventory.Livepatch;
import dev.ktrail.format.fact.HookInventory.PatchedFunction;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads {@code /sys/kernel/livepatch/PATCH/OBJECT/FUNCTION,SYMPOS}. */
final class Livepatches {
    private Livepatches() {}

    /** Null without sysfs. */
    static @Nullable List<Livepatch> read(KernelPaths paths) {
        if (!Files.isDirectory(paths.of("sys/kernel"))) {
            return null;
        }
        Path root = paths.of("sys/kernel/livepatch");
        List<Livepatch> patches = new ArrayList<>();
        for (String name : KernelPaths.names(root)) {
            Path patch = root.resolve(name);
            List<PatchedFunction> functions = functions(patch);
            // In this order, a transition that begins between the two reads does not look complete.
            Boolean enabled = KernelPaths.flag(patch.resolve("enabled"));
            Boolean transition = KernelPaths.flag(patch.resolve("transition"));
            if (enabled != null && transition != null) {
                patches.add(new Livepatch(name, enabled, transition, functions));
            }
        }
        return patches;
    }

    private static List<PatchedFunction> functions(Path patch) {
        List<PatchedFunction> functions = new ArrayList<>();
        for (String object : KernelPaths.names(patch)) {
            for (String entry : KernelPaths.names(patch.resolve(object))) {
                int comma = entry.lastIndexOf(',');
                if (comma > 0 && entry.substring(comma + 1).matches("\\d{1,9}")) {
                    functions.add(new PatchedFunction(
                            object, entry.substring(0, comma), Integer.parseInt(entry.substring(comma + 1))));
                }
            }
        }
        return functions;
    }
}
