package dev.ktrail.probe.files;

import dev.ktrail.format.KtrailException;
import dev.ktrail.linux.Proc;
import dev.ktrail.linux.Tracefs;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/** What /proc and /sys say about probing. What cannot be read is absent: the kernel has the last word anyway. */
public final class KernelFiles {
    private static final long CAP_SYS_ADMIN = 1L << 21;
    private static final long CAP_PERFMON = 1L << 38;

    private final Path root;
    private final Supplier<Optional<Path>> tracefs;

    public KernelFiles(Path root, Supplier<Optional<Path>> tracefs) {
        this.root = root;
        this.tracefs = tracefs;
    }

    public static KernelFiles running() {
        return new KernelFiles(Path.of("/"), Tracefs::locate);
    }

    /** Whether these are the files of the kernel that we run on, which can so be asked directly. */
    public boolean isRunning() {
        return root.equals(Path.of("/"));
    }

    public Path path(String relative) {
        return root.resolve(relative);
    }

    public Path tracefs() {
        return tracefs.get().orElseThrow(() -> {
            Tracefs.Obstacle obstacle = Tracefs.obstacle();
            return new KtrailException(obstacle.cause() + "; " + obstacle.remedy());
        });
    }

    /** The {@code perf_event_attr.type} of "kprobe" or "uprobe". */
    public int pmuType(String pmu) {
        Path file = path("sys/bus/event_source/devices/" + pmu + "/type");
        return Proc.lines(file).stream()
                .filter(line -> line.matches("\\d{1,9}"))
                .map(Integer::valueOf)
                .findFirst()
                .orElseThrow(() -> new KtrailException("this kernel has no " + pmu + " PMU (ENOENT: " + file
                        + "); it takes Linux 4.17 or later built with CONFIG_" + (pmu.equals("kprobe") ? "K" : "U")
                        + "PROBE_EVENTS, and a mounted /sys. A tracepoint may serve instead"));
    }

    public boolean mayTraceKernel() {
        return Proc.lines(path("proc/self/status")).stream()
                .filter(line -> line.startsWith("CapEff:"))
                .map(line -> Long.parseUnsignedLong(
                        line.substring("CapEff:".length()).strip(), 16))
                .anyMatch(capabilities -> (capabilities & (CAP_SYS_ADMIN | CAP_PERFMON)) != 0);
    }

    /** The functions that ftrace can hook; the others are notrace. Slow: the kernel looks up each one. */
    public Optional<Set<String>> traceableFunctions() {
        Set<String> names = new HashSet<>();
        tracefs.get()
                .ifPresent(directory -> Proc.lines(directory.resolve("available_filter_functions")).stream()
                        .filter(line -> !line.startsWith("__ftrace_invalid_address__"))
                        .forEach(line -> names.add(line.split(" ", 2)[0])));
        return names.isEmpty() ? Optional.empty() : Optional.of(names);
    }

    /** How many call sites ftrace has, from a line such as {@code 43635 pages:171 groups: 5}. */
    public Optional<Integer> ftraceSiteCount() {
        return tracefs.get().stream()
                .flatMap(directory -> Proc.lines(directory.resolve("dyn_ftrace_total_info")).stream()
                        .limit(1))
                .map(line -> line.split(" ", 2)[0])
                .filter(word -> word.matches("\\d{1,9}"))
                .map(Integer::valueOf)
                .findFirst();
    }

    /** The enabled livepatches that replace a function; sysfs has {@code PATCH/OBJECT/FUNCTION,POSITION}. */
    public List<String> livepatchesOf(String function, String object) {
        Path patches = path("sys/kernel/livepatch");
        return Proc.names(patches).stream()
                .filter(patch ->
                        Proc.lines(patches.resolve(patch).resolve("enabled")).contains("1"))
                .filter(patch -> Proc.names(patches.resolve(patch).resolve(object)).stream()
                        .anyMatch(entry -> entry.startsWith(function + ",")))
                .toList();
    }
}
