package dev.ktrail.output.metrics;

import java.io.File;
import java.io.IOException;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The process's and the JVM's basics, under the names that other exporters use. Micrometer's own binders start
 * notification listeners and the platform MBeans, and know nothing of resident memory.
 */
final class ProcessReadings implements Readings.Source {
    private static final Metric CPU = Metric.of("process_cpu_seconds_total", "User and system CPU time.");
    private static final Metric STARTED =
            Metric.of("process_start_time_seconds", "When the process started, in seconds since the epoch.");
    private static final Metric RESIDENT =
            Metric.of("process_resident_memory_bytes", "Resident memory, mapped files and rings included.");
    private static final Metric ANONYMOUS =
            Metric.of("process_resident_anonymous_memory_bytes", "Resident memory that no file backs.");
    private static final Metric THREADS = Metric.of("process_threads", "Threads, the JVM's own included.");
    private static final Metric OPEN_FDS = Metric.of("process_open_fds", "Open descriptors.");
    private static final Metric MAX_FDS = Metric.of("process_max_fds", "The soft limit on descriptors.");
    private static final Metric USED = Metric.of("jvm_memory_used_bytes", "Memory in use, garbage included.", "area");
    private static final Metric COMMITTED =
            Metric.of("jvm_memory_committed_bytes", "Memory that the JVM has taken from the system.", "area");
    private static final Metric MAX = Metric.of("jvm_memory_max_bytes", "The most that the JVM may take.", "area");
    private static final Metric COLLECTIONS = Metric.of("jvm_gc_collections_total", "Garbage collections.", "gc");
    private static final Metric COLLECTING =
            Metric.of("jvm_gc_collection_seconds_total", "Time spent collecting garbage.", "gc");

    // Fields of /proc/PID/stat, counted from the name's closing parenthesis, and their unit on x86.
    private static final int USER_TIME = 12;
    private static final int SYSTEM_TIME = 13;
    private static final int START_TIME = 20;
    private static final double USER_HZ = 100;

    private final @Nullable Long bootSeconds = number(lines("/proc/stat"), "btime", 1);
    private final List<GarbageCollectorMXBean> collectors = ManagementFactory.getGarbageCollectorMXBeans();

    @Override
    public void read(Readings readings) {
        // Not ProcessHandle.info(): it looks the user's name up, which on some hosts asks a directory server.
        String stat = String.join(" ", lines("/proc/self/stat"));
        String[] fields = stat.substring(stat.lastIndexOf(')') + 1).split(" ");
        if (fields.length > START_TIME) {
            readings.put(CPU, (Long.parseLong(fields[USER_TIME]) + Long.parseLong(fields[SYSTEM_TIME])) / USER_HZ);
            readings.put(
                    STARTED, bootSeconds == null ? null : bootSeconds + Long.parseLong(fields[START_TIME]) / USER_HZ);
        }

        List<String> status = lines("/proc/self/status");
        readings.put(RESIDENT, number(status, "VmRSS:", 1024));
        readings.put(ANONYMOUS, number(status, "RssAnon:", 1024));
        readings.put(THREADS, number(status, "Threads:", 1));
        readings.put(MAX_FDS, number(lines("/proc/self/limits"), "Max open files", 1));
        String[] descriptors = new File("/proc/self/fd").list();
        if (descriptors != null) {
            // The listing holds one itself.
            readings.put(OPEN_FDS, descriptors.length - 1);
        }

        Runtime jvm = Runtime.getRuntime();
        readings.put(USED, jvm.totalMemory() - jvm.freeMemory(), "heap");
        readings.put(COMMITTED, jvm.totalMemory(), "heap");
        readings.put(MAX, jvm.maxMemory(), "heap");
        for (GarbageCollectorMXBean collector : collectors) {
            readings.put(COLLECTIONS, collector.getCollectionCount(), collector.getName());
            readings.put(COLLECTING, collector.getCollectionTime() / 1e3, collector.getName());
        }
    }

    private static List<String> lines(String file) {
        try {
            return Files.readAllLines(Path.of(file), StandardCharsets.ISO_8859_1);
        } catch (IOException unknown) {
            return List.of();
        }
    }

    /** The first word after {@code title}, if it is a number. */
    private static @Nullable Long number(List<String> lines, String title, long unit) {
        for (String line : lines) {
            if (line.startsWith(title)) {
                String word = line.substring(title.length()).strip().split(" ", 2)[0];
                return word.equals("unlimited") ? null : (Long) (Long.parseLong(word) * unit);
            }
        }
        return null;
    }
}
