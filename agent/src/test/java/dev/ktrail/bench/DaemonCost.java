package dev.ktrail.bench;

import dev.ktrail.bench.Workload.Recorder;
import dev.ktrail.testing.Command;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Running;
import dev.ktrail.testing.Scrape;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** What ktrail costs when nothing happens, and how long it takes to start. */
final class DaemonCost {
    private static final Duration SCRAPE_INTERVAL = Duration.ofSeconds(15);
    private static final Duration WARM_UP = Duration.ofSeconds(Long.getLong("warm", 60));
    private static final Duration IDLE = Duration.ofSeconds(Long.getLong("idle", 180));

    private DaemonCost() {}

    static void idle() throws IOException, InterruptedException {
        Path store = Workload.FOLDER.resolve("idle");
        try (Running daemon = Command.of(Ktrail.executable(), "record", "-o", store, "--listen", "0")
                .start()
                .awaitRecording()) {
            int port = Scrape.port(daemon);
            scrapeFor(WARM_UP, port);
            ProcessHandle process = ProcessHandle.of(daemon.pid()).orElseThrow();
            Duration cpuBefore = process.info().totalCpuDuration().orElseThrow();
            Map<String, Long> threadsBefore = threadCpuNs(daemon.pid());
            double bytesBefore = Usage.diskBytes(store);
            Instant start = Instant.now();
            scrapeFor(IDLE, port);
            double seconds = Duration.between(start, Instant.now()).toMillis() / 1e3;
            Duration cpu = process.info().totalCpuDuration().orElseThrow().minus(cpuBefore);
            double growth = Usage.diskBytes(store) - bytesBefore;
            Figures.table(
                    "An idle daemon, scraped every %d s, over the %.0f s after its first %d:"
                            .formatted(SCRAPE_INTERVAL.toSeconds(), seconds, WARM_UP.toSeconds()),
                    "Figure",
                    "Measured",
                    "Target",
                    "Met");
            Figures.atMost("CPU, % of a core", cpu.toMillis() / 10.0 / seconds, 0.1);
            Figures.atMost("Anonymous RSS, MiB", anonymousMib(daemon.pid()), 80);
            Figures.atMost("Disk, MiB a day (extrapolated)", growth / seconds * 86_400 / (1 << 20), 20);
            Figures.table("Its threads:", "Thread", "CPU ms a minute");
            threadCpuNs(daemon.pid())
                    .forEach((name, ns) ->
                            Figures.row(name, (ns - threadsBefore.getOrDefault(name, 0L)) / 1e6 * 60 / seconds));
            daemon.stop().ok();
        }
    }

    static void startUp() {
        Workload none = new Workload("syscall", 0);
        Recorder ours = Recorder.ktrail("empty", "-e", "tracepoint:" + Workload.TRACEPOINT);
        Recorder perf = Recorder.perf("perf", "-m", "8M", "-e", Workload.TRACEPOINT);
        Rounds<Usage> rounds = new Rounds<Usage>()
                .add(
                        "`ktrail record`, with a command that ends at once",
                        () -> none.under(ours).whole())
                .add("`perf record -m 8M`, the same", () -> none.under(perf).whole())
                .add("`ktrail decode` of that recording", () -> Usage.of(Ktrail.executable(), "decode", ours.output()))
                .add("`ktrail --version`", () -> Usage.of(Ktrail.executable(), "--version"))
                .run();
        rounds.print("Start-up and shut-down:", Usage.HEADINGS, Usage::figures);
    }

    private static void scrapeFor(Duration duration, int port) throws InterruptedException {
        for (long scrape = 0; scrape < duration.dividedBy(SCRAPE_INTERVAL); scrape++) {
            Scrape.metrics(port);
            Thread.sleep(SCRAPE_INTERVAL);
        }
    }

    /** By thread name. */
    private static Map<String, Long> threadCpuNs(long pid) throws IOException {
        Map<String, Long> byName = new TreeMap<>();
        try (Stream<Path> tasks = Files.list(Path.of("/proc/" + pid + "/task"))) {
            for (Path task : tasks.toList()) {
                long ns = (long) Usage.numbers(task.resolve("schedstat"))[0];
                byName.merge(Files.readString(task.resolve("comm")).strip(), ns, Long::sum);
            }
        }
        return byName;
    }

    static double anonymousMib(long pid) throws IOException {
        String status = Files.readString(Path.of("/proc/" + pid + "/status"));
        return Double.parseDouble(status.replaceFirst("(?s).*RssAnon:\\s*(\\d+).*", "$1")) / 1024;
    }
}
