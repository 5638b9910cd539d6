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
    private static final String SCRIPT = "`perf script`";
    private static final String STATS = "`ktrail stats`";
    private static final String REPORT = "`perf report --stdio`";

    private ReadingCost() {}

    static void besidePerf() {
        Path ours = record("short", Workload.SYSCALLS);
        Recorder perf = Recorder.perf("perf", "-m", "8M", "-e", Workload.TRACEPOINT);
        Workload.SYSCALLS.under(perf);
        Rounds<Usage> rounds = new Rounds<Usage>()
                .add(TEXT, () -> ktrail("decode", ours))
                .add(JSON, () -> ktrail("decode", ours, "--format", "json"))
                .add(SCRIPT, () -> Usage.of("perf", "script", "-i", perf.output()))
                .add(STATS, () -> ktrail("stats", ours))
                .add(REPORT, () -> Usage.of("perf", "report", "--stdio", "-i", perf.output()))
                .add("`ktrail report`", () -> ktrail("report", ours, "-o", Workload.FOLDER.resolve("report.html")))
                .run();
        rounds.print("Reading %,d events:".formatted(Workload.SYSCALLS.events()), Usage.HEADINGS, Usage::figures);
        Figures.targets();
        Figures.atLeast("Text, times as fast as " + SCRIPT, rounds.ratio(SCRIPT, TEXT, Usage::wallSeconds), 5);
        Figures.atLeast("JSON, times as fast as " + SCRIPT, rounds.ratio(SCRIPT, JSON, Usage::wallSeconds), 3);
        Figures.atLeast("`stats`, times as fast as " + REPORT, rounds.ratio(REPORT, STATS, Usage::wallSeconds), 5);
        Figures.atMost("`decode` peak MiB", rounds.max(TEXT, Usage::peakMib), 200);
    }

    static void tenTimesAsLong() {
        Path brief = record("short", Workload.SYSCALLS);
        Path lengthy = record("long", new Workload("syscall", 10 * Workload.SYSCALLS.events()));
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

    private static Path record(String name, Workload workload) {
        Recorder recorder = Recorder.ktrail(name, "-e", "tracepoint:" + Workload.TRACEPOINT);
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
