package dev.ktrail.bench;

import dev.ktrail.testing.Command;
import dev.ktrail.testing.Scratch;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;

/** What a whole process cost, with all its threads and the children it waited for, as GNU time saw it. */
record Usage(double wallSeconds, double cpuSeconds, double peakMib) {
    static final List<String> HEADINGS = List.of("Command", "Seconds", "CPU seconds", "Peak MiB");

    private static final Path REPORT = Scratch.directory("usage").resolve("time");

    /** Runs a command that must succeed, and throws its stdout away. */
    static Usage of(Object... words) {
        Command.shell("exec \"$@\" > /dev/null", "/usr/bin/time", "-o", REPORT, "-f", "%e %U %S %M", words)
                .timeout(Duration.ofMinutes(10))
                .run()
                .ok();
        double[] used = numbers(REPORT);
        return new Usage(used[0], used[1] + used[2], used[3] / 1024);
    }

    /** Of a process that still runs, with the threads that have ended. */
    static Duration cpuSoFar(long pid) {
        return ProcessHandle.of(pid).orElseThrow().info().totalCpuDuration().orElseThrow();
    }

    static double peakMibSoFar(long pid) {
        Command status = Command.of("awk", "/VmHWM/ { print $2 }", "/proc/" + pid + "/status");
        return Double.parseDouble(status.run().ok().stdout()) / 1024;
    }

    double[] figures() {
        return new double[] {wallSeconds, cpuSeconds, peakMib};
    }

    static double[] numbers(Path file) {
        try {
            return Arrays.stream(Files.readString(file).strip().split("\\s+"))
                    .mapToDouble(Double::parseDouble)
                    .toArray();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Real blocks, as {@code du} counts them. */
    static double diskBytes(Path path) {
        return Double.parseDouble(
                Command.of("du", "-sB1", path).run().ok().stdout().split("\t", 2)[0]);
    }
}
