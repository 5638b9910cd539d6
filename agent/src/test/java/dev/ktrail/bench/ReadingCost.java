package dev.ktrail.bench;

import dev.ktrail.bench.Workload.Recorder;
import dev.ktrail.testing.Ktrail;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;

/** What reading a recording costs, as whole processes, beside perf and at ten times the length. */
final class ReadingCost {
    private static final String TEXT = "`ktrail decode`";
    private static final String JSON = "`ktrail decode --format json`";
    private static final String STATS = "`ktrail stats`";

    private ReadingCost() {}

    static void besidePerf() {
        Path ours = record("short", Workload.SYSCALLS, Workload.TRACEPOINT);
        String report = Perf.HOSTS.label("report --stdio");
        Rounds<Usage> rounds = printers(ours, Workload.SYSCALLS, Workload.TRACEPOINT)
                .add(STATS, () -> ktrail("stats", ours))
                .add(
                        report,
                        () -> Usage.of(
                                "perf",
                                "report",
                                "--stdio",
                                "-i",
                                Recorder.perf(Perf.HOSTS).output()))
                .add("`ktrail report`", () -> ktrail("report", ours, "-o", Workload.FOLDER.resolve("report.html")))
                .run();
        rounds.print("Reading %,d events:".formatted(Workload.SYSCALLS.events()), Usage.HEADINGS, Usage::figures);
        judgePrinters(rounds);
        Figures.atLeast("`stats`, times as fast as " + report, rounds.ratio(report, STATS, Usage::wallSeconds), 5);
    }

    /** One getppid event is like the next, which `decode` makes use of. These all differ. */
    static void differingEvents() {
        Workload seeks = new Workload("lseek", Workload.SYSCALLS.events());
        String tracepoint = "syscalls:sys_enter_lseek";
        Rounds<Usage> rounds =
                printers(record("lseek", seeks, tracepoint), seeks, tracepoint).run();
        rounds.print(
                "Reading %,d lseek events, each with another offset:".formatted(seeks.events()),
                Usage.HEADINGS,
                Usage::figures);
        judgePrinters(rounds);
    }

    /** Each perf reads a recording of its own. */
    private static Rounds<Usage> printers(Path ours, Workload workload, String tracepoint) {
        Rounds<Usage> rounds = new Rounds<Usage>()
                .add(TEXT, () -> ktrail("decode", ours))
                .add(JSON, () -> ktrail("decode", ours, "--format", "json"));
        for (Perf perf : Perf.BOTH) {
            Path theirs = recordWhole(Recorder.perf(perf, "-e", tracepoint), workload);
            rounds.add(perf.label("script"), () -> Usage.of(perf.words(), "script", "-i", theirs));
        }
        return rounds;
    }

    private static void judgePrinters(Rounds<Usage> rounds) {
        Figures.targets();
        for (Perf perf : Perf.BOTH) {
            String script = perf.label("script");
            Figures.atLeast("Text, times as fast as " + script, rounds.ratio(script, TEXT, Usage::wallSeconds), 10);
            Figures.atLeast("JSON, times as fast as " + script, rounds.ratio(script, JSON, Usage::wallSeconds), 3);
        }
        Figures.atMost("`decode` peak MiB", rounds.max(TEXT, Usage::peakMib), 200);
    }

    static void tenTimesAsLong() {
        Path brief = record("short", Workload.SYSCALLS, Workload.TRACEPOINT);
        Path lengthy = record("long", new Workload("syscall", 10 * Workload.SYSCALLS.events()), Workload.TRACEPOINT);
        Rounds<Usage> rounds = new Rounds<>();
        seeks(rounds, "1×", brief);
        seeks(rounds, "10×", lengthy);
        rounds.add("all, 1×", () -> ktrail("decode", brief)).add("all, 10×", () -> ktrail("decode", lengthy));
        rounds.run().print("A recording, and one ten times as long:", Usage.HEADINGS, Usage::figures);
        Figures.targets();
        for (String query : new String[] {"`hooks --at`", "one second"}) {
            Figures.atMost(
                    query + ", 10× ÷ 1×", rounds.ratio(query + ", 10×", query + ", 1×", Usage::wallSeconds), 1.5);
        }
        Figures.atMost("`decode` peak MiB, 10×", rounds.max("all, 10×", Usage::peakMib), 200);
    }

    /** Asks for a second shortly before the end, which a reader that cannot seek would reach last. */
    private static void seeks(Rounds<Usage> rounds, String length, Path recording) {
        Map<String, Object> info = Ktrail.json("info", recording).getFirst();
        Instant until = Instant.parse((String) info.get("to")).minus(Duration.ofMillis(500));
        rounds.add("`hooks --at`, " + length, () -> ktrail("hooks", recording, "--at", until));
        rounds.add(
                "one second, " + length,
                () -> ktrail("decode", recording, "--since", until.minusSeconds(1), "--until", until));
    }

    private static Path record(String name, Workload workload, String tracepoint) {
        return recordWhole(Recorder.ktrail(name, "-e", "tracepoint:" + tracepoint), workload);
    }

    private static Path recordWhole(Recorder recorder, Workload workload) {
        workload.under(recorder);
        if (recorder.samples() != workload.events()) {
            throw new IllegalStateException("the recording lost events, so the comparison would be unfair");
        }
        return recorder.output();
    }

    private static Usage ktrail(Object... args) {
        return Usage.of(Ktrail.executable(), args);
    }
}
