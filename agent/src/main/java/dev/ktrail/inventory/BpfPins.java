package dev.ktrail.inventory;

import dev.ktrail.format.fact.HookHolders;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the links that are pinned in a bpffs. */
final class BpfPins {
    private static final int MAX_FILES = 50_000;
    private static final Pattern MOUNT = Pattern.compile("(?m)^\\d+ \\d+ 0:(\\d+) \\S+ (\\S+) .* - bpf ");

    /** Tells which link a file holds, if any. */
    interface Lookup {
        @Nullable
        Long linkOf(Path file, long minor) throws IOException;
    }

    private BpfPins() {}

    /**
     * Looks where the first process has a bpffs mounted, which in a container is the host's view, and else where this
     * one has. Null if some file could not be looked up.
     */
    static @Nullable List<HookHolders.Pin> find(KernelPaths paths, Lookup lookup) {
        List<HookHolders.Pin> pins = new ArrayList<>();
        Set<Long> searched = new HashSet<>();
        for (String process : List.of("proc/1", "proc/self")) {
            Path root = paths.of(process + "/root");
            String mounts = Files.isDirectory(root) ? KernelPaths.text(paths.of(process + "/mountinfo")) : null;
            for (Matcher mount = MOUNT.matcher(mounts == null ? "" : mounts); mount.find(); ) {
                long minor = Long.parseLong(mount.group(1));
                // Spaces and the like are written as octal escapes.
                Path folder = root.resolve(mount.group(2).translateEscapes().substring(1));
                if (searched.add(minor) && !search(root, folder, minor, lookup, pins)) {
                    return null;
                }
            }
        }
        return pins;
    }

    private static boolean search(Path root, Path folder, long minor, Lookup lookup, List<HookHolders.Pin> pins) {
        try (Stream<Path> files = Files.find(folder, Integer.MAX_VALUE, (_, file) -> file.isRegularFile())) {
            for (Path file : files.limit(MAX_FILES).sorted().toList()) {
                Long link = lookup.linkOf(file, minor);
                if (link != null) {
                    pins.add(new HookHolders.Pin(link, "/" + root.relativize(file)));
                }
            }
            return true;
        } catch (IOException | UncheckedIOException denied) {
            return false;
        }
    }
}
