package dev.ktrail.bench;

import dev.ktrail.bench.Workload.Recorder;
import dev.ktrail.testing.Ktrail;

/** How long ktrail takes to start. */
final class DaemonCost {
    private DaemonCost() {}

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
}
