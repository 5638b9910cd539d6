package dev.ktrail.bench;

import dev.ktrail.inventory.vendor.BusyKernel;
import dev.ktrail.testing.Command;
import dev.ktrail.testing.Json;
import dev.ktrail.testing.Kernel;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Memory;
import dev.ktrail.testing.Programs;
import dev.ktrail.testing.Running;
import dev.ktrail.testing.Scrape;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

/**
 * What the daemon costs while nothing happens, on this machine's kernel and on a copy of a full host's. The rounds are
 * daemons that run side by side, and are scraped in turn.
 */
final class IdleCost {
    private static final Duration SCRAPE_INTERVAL = Duration.ofSeconds(15);
    private static final Duration YOUNG = Duration.ofMinutes(1);
    private static final Duration WARM = Duration.ofSeconds(Long.getLong("warm", 1200));
    private static final Duration IDLE = Duration.ofSeconds(Long.getLong("idle", 180));
    private static final String HERE = "This kernel";
    private static final String FULL = "A full host";

    private record Daemon(String host, Path store, Running process, int port) {}

    /** @param cpuMillis by thread name */
    private record Meter(Map<String, Double> cpuMillis, double diskBytes) {
        static Meter of(Daemon daemon) throws IOException {
            Map<String, Double> byName = new TreeMap<>();
            try (Stream<Path> tasks = Files.list(Path.of("/proc/" + daemon.process.pid() + "/task"))) {
                for (Path task : tasks.toList()) {
                    byName.merge(
                            Files.readString(task.resolve("comm")).strip(),
                            Usage.numbers(task.resolve("schedstat"))[0] / 1e6,
                            Double::sum);
                }
            }
            return new Meter(byName, Usage.diskBytes(daemon.store));
        }

        Meter perMinuteSince(Meter before) {
            double minutes = IDLE.toSeconds() / 60.0;
            Map<String, Double> used = new TreeMap<>();
            cpuMillis.forEach(
                    (name, millis) -> used.put(name, (millis - before.cpuMillis.getOrDefault(name, 0.0)) / minutes));
            return new Meter(used, (diskBytes - before.diskBytes) / minutes);
        }
    }

    private record Cost(Meter perMinute, double anonymousMib) {
        double percent() {
            return perMinute.cpuMillis.values().stream()
                            .mapToDouble(Double::doubleValue)
                            .sum()
                    / 600;
        }

        double diskMibADay() {
            return perMinute.diskBytes * 1440 / (1 << 20);
        }
    }

    private IdleCost() {}

    static void run() throws IOException, InterruptedException {
        BusyKernel full = fullHost();
        describe(full);
        kernelsShare();
        List<Daemon> daemons = new ArrayList<>();
        try {
            for (int round = 0; round < Rounds.COUNT; round++) {
                daemons.add(start(HERE, "", round));
                daemons.add(start(FULL, full.option(), round));
            }
            scrapeFor(YOUNG, daemons);
            measure(YOUNG, daemons);
            scrapeFor(WARM.minus(YOUNG).minus(IDLE), daemons);
            measure(WARM, daemons);
            daemons.forEach(daemon -> daemon.process.stop().ok());
        } finally {
            daemons.forEach(daemon -> daemon.process.close());
        }
    }

    private static void measure(Duration age, List<Daemon> daemons) throws IOException, InterruptedException {
        Map<Daemon, Meter> before = new HashMap<>();
        for (Daemon daemon : daemons) {
            before.put(daemon, Meter.of(daemon));
        }
        scrapeFor(IDLE, daemons);
        Map<String, Deque<Cost>> costs = new LinkedHashMap<>();
        for (Daemon daemon : daemons) {
            costs.computeIfAbsent(daemon.host, _ -> new ArrayDeque<>())
                    .add(new Cost(
                            Meter.of(daemon).perMinuteSince(before.get(daemon)),
                            Memory.anonymousMib(daemon.process.pid())));
        }
        Set<String> threads = costs.get(FULL).getFirst().perMinute.cpuMillis.keySet();
        print(
                age,
                new Rounds<Cost>()
                        .add(HERE, costs.get(HERE)::remove)
                        .add(FULL, costs.get(FULL)::remove)
                        .run(),
                threads);
    }

    /** The capture takes minutes, so it is kept. */
    private static BusyKernel fullHost() {
        Path kept = Path.of(System.getProperty("ktrail.cache"), "full-host");
        if (!Files.exists(kept)) {
            Command.of("mv", "-T", BusyKernel.fullHost(new Kernel(Kernel.V6_12)).root(), kept)
                    .run()
                    .ok();
        }
        return new BusyKernel(kept, kept);
    }

    private static Daemon start(String host, String options, int round) {
        Path store = Workload.FOLDER.resolve("idle-" + host.replace(' ', '-') + round);
        Running process = Ktrail.command("record", "-o", store, "--listen", "0")
                .env("KTRAIL_JAVA_OPTS", options)
                .start()
                .awaitRecording();
        return new Daemon(host, store, process, Scrape.port(process));
    }

    private static void print(Duration age, Rounds<Cost> rounds, Set<String> threads) {
        Figures.table(
                "Idle daemons, scraped every %d s, over the %d s after their first %d:"
                        .formatted(SCRAPE_INTERVAL.toSeconds(), IDLE.toSeconds(), age.toSeconds()),
                "Figure",
                "Measured",
                "Target",
                "Met");
        Figures.atMost("CPU, % of a core, on this kernel", rounds.median(HERE, Cost::percent), 0.1);
        Figures.atMost("The same on a full host", rounds.median(FULL, Cost::percent), 0.2);
        Figures.atMost("Anonymous MiB, on this kernel", rounds.median(HERE, Cost::anonymousMib), 48);
        Figures.atMost("The same on a full host", rounds.median(FULL, Cost::anonymousMib), 48);
        Figures.atMost("Disk, MiB a day (extrapolated)", rounds.median(FULL, Cost::diskMibADay), 20);
        Figures.table("CPU ms a minute:", "Thread", HERE, FULL);
        for (String thread : threads) {
            ToDoubleFunction<Cost> millis = cost -> cost.perMinute.cpuMillis.getOrDefault(thread, 0.0);
            Figures.row(thread, rounds.median(HERE, millis), rounds.median(FULL, millis));
        }
    }

    private static void describe(BusyKernel full) throws IOException {
        int attachments = Ktrail.command("hooks", "--format", "json")
                .env("KTRAIL_JAVA_OPTS", full.option())
                .run()
                .ok()
                .json("hook")
                .stream()
                .mapToInt(hook -> Json.maps(hook.get("users")).size())
                .sum();
        String text = Command.shell(
                        "echo $(( (0x$(grep -m1 ' _etext$' kallsyms | cut -c1-16) - 0x$(grep -m1 ' _stext$' kallsyms | cut -c1-16)) >> 20 )); ls -d [0-9]* | wc -l")
                .in(full.root().resolve("proc"))
                .run()
                .ok()
                .stdout();
        System.out.printf(
                "%nThe full host: %s MiB of text, %d modules, %d attachments, %s processes.%n",
                text.lines().toList().getFirst(),
                Files.readAllLines(full.root().resolve("proc/modules")).size(),
                attachments,
                text.lines().toList().getLast());
    }

    /** Of what a copy leaves out, this kernel has only what a recorder reads after a change. */
    private static void kernelsShare() {
        try (Running idlers =
                Command.of(Programs.compileC("bench/idlers.c", "-O2"), 2000).start()) {
            idlers.awaitStdout("forked");
            List<String> folders = ProcessHandle.of(idlers.pid())
                    .orElseThrow()
                    .children()
                    .map(child -> "/proc/" + child.pid() + "/fd")
                    .toList();
            new Rounds<Usage>()
                    .add("`/proc/kallsyms`", () -> Usage.of("cat", "/proc/kallsyms"))
                    .add("The descriptors of 2,000 processes", () -> Usage.of("find", folders, "-printf", "%l"))
                    .run()
                    .print("Reading from this kernel:", Usage.HEADINGS, Usage::figures);
        }
    }

    private static void scrapeFor(Duration duration, List<Daemon> daemons) throws InterruptedException {
        Duration step = SCRAPE_INTERVAL.dividedBy(daemons.size());
        Instant start = Instant.now();
        for (int scrape = 0; scrape < duration.dividedBy(step); scrape++) {
            Scrape.metrics(daemons.get(scrape % daemons.size()).port);
            Thread.sleep(Duration.between(Instant.now(), start.plus(step.multipliedBy(scrape + 1))));
        }
    }
}
