package dev.ktrail.bench;

import dev.ktrail.bench.Workload.Recorder;
import dev.ktrail.testing.Ktrail;

/** What it costs to start and to stop. */
final class StartCost {
    private static final String RECORD = "`ktrail record`, with a command that ends at once";

    private StartCost() {}

    static void run() {
        Workload none = new Workload("syscall", 0);
        Recorder ours = Recorder.ktrail("empty", "-e", "tracepoint:" + Workload.TRACEPOINT);
        Rounds<Usage> rounds =
                new Rounds<Usage>().add(RECORD, () -> none.under(ours).whole());
        for (Perf perf : Perf.BOTH) {
            Recorder theirs = Recorder.perf(perf, "-e", Workload.TRACEPOINT);
            rounds.add(
                    perf.label("record -m 8M") + ", the same",
                    () -> none.under(theirs).whole());
        }
        rounds.add("`ktrail decode` of that recording", () -> Usage.of(Ktrail.executable(), "decode", ours.output()))
                .add("`ktrail --version`", () -> Usage.of(Ktrail.executable(), "--version"))
                .run();
        rounds.print("Start-up and shut-down:", Usage.HEADINGS, Usage::figures);
        Figures.targets();
        Figures.atMost("CPU seconds to start and stop a recording", rounds.median(RECORD, Usage::cpuSeconds), 1);
    }
}
