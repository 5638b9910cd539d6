package dev.ktrail.output.metrics;

import java.util.regex.Pattern;

/** The value of the label {@code probe}. */
public final class ProbeLabel {
    private static final Pattern PROCESS_FOLDER = Pattern.compile("/proc/+\\d+(/+task/+\\d+)?/");

    private ProbeLabel() {}

    /** A binary in a container is often named through {@code /proc/PID/root}. */
    public static String withoutPid(String probe) {
        return PROCESS_FOLDER.matcher(probe).replaceAll("/proc/PID/");
    }
}
