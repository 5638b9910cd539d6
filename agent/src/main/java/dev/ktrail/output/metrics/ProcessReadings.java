package dev.ktrail.output.metrics;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;

/**
 * What /proc says of this process, under the names that other exporters use. Micrometer's binders have other names for
 * descriptors and CPU time, and know nothing of resident memory.
 */
final class ProcessReadings {
    // Fields of /proc/PID/stat, counted from the name's closing parenthesis, and their unit on x86.
    private static final int USER_TIME = 12;
    private static final int SYSTEM_TIME = 13;
    private static final double USER_HZ = 100;

    private ProcessReadings() {}

    static void bind(Metrics metrics) {
        metrics.counter("process_cpu_seconds_total", "User and system CPU time.", ProcessReadings::cpuSeconds);
        metrics.gauge("process_open_fds", "Open descriptors.", ProcessReadings::openDescriptors);
        metrics.gauge("process_max_fds", "The soft limit on descriptors.", ProcessReadings::descriptorLimit);
        metrics.of(() -> text("/proc/self/status"))
                .gauge(
                        "process_resident_memory_bytes",
                        "Resident memory, mapped files and rings included.",
                        status -> number(status, "VmRSS:", 1024))
                .gauge(
                        "process_resident_anonymous_memory_bytes",
                        "Resident memory that no file backs.",
                        status -> number(status, "RssAnon:", 1024))
                .gauge("process_threads", "Threads, the JVM's own included.", status -> number(status, "Threads:", 1));
    }

    static @Nullable Long descriptorLimit() {
        return number(text("/proc/self/limits"), "Max open files", 1);
    }

    /** Not from ProcessHandle.info(): it looks the user's name up, which on some hosts asks a directory server. */
    private static @Nullable Double cpuSeconds() {
        String stat = text("/proc/self/stat");
        String[] fields = stat.substring(stat.lastIndexOf(')') + 1).split(" ", SYSTEM_TIME + 2);
        if (fields.length <= SYSTEM_TIME) {
            return null;
        }
        return (Long.parseLong(fields[USER_TIME]) + Long.parseLong(fields[SYSTEM_TIME])) / USER_HZ;
    }

    private static @Nullable Integer openDescriptors() {
        String[] descriptors = new File("/proc/self/fd").list();
        // The listing holds one itself.
        return descriptors == null ? null : (Integer) (descriptors.length - 1);
    }

    private static String text(String file) {
        try (InputStream in = new FileInputStream(file)) {
            return new String(in.readAllBytes(), StandardCharsets.ISO_8859_1);
        } catch (IOException unknown) {
            return "";
        }
    }

    /** The first word after {@code title} at the start of a line, if it is a number. */
    private static @Nullable Long number(String text, String title, long unit) {
        int at = text.indexOf("\n" + title);
        if (at < 0) {
            return null;
        }
        String word = text.substring(at + 1 + title.length(), text.indexOf('\n', at + 1))
                .strip()
                .split(" ", 2)[0];
        return word.equals("unlimited") ? null : (Long) (Long.parseLong(word) * unit);
    }
}
