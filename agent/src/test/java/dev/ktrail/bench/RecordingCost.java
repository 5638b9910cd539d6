package dev.ktrail.bench;

import dev.ktrail.bench.Workload.Cost;
import dev.ktrail.bench.Workload.Recorder;
import dev.ktrail.testing.Command;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** What recording costs the recorder, the traced program and the disk. */
final class RecordingCost {
    private static final String KTRAIL = "`ktrail record`";
    private static final String PERF = "`perf record -m 8M`";
    private static final String PERF_ZSTD = "`perf record -m 8M -z`";
    private static final String UPROBE = "uprobe:" + Workload.PROGRAM + ":hot(a:s64,b:s64)";

    private RecordingCost() {}

    static void tracepoint() {
        compare(
                "getppid calls, through their tracepoint",
                Workload.SYSCALLS,
                List.of("-e", "tracepoint:" + Workload.TRACEPOINT),
                List.of("-e", Workload.TRACEPOINT));
    }

    static void uprobes() {
        String event = "ktrail_bench_" + ProcessHandle.current().pid() + ":hot";
        Command.of("perf", "probe", "-q", "-x", Workload.PROGRAM, "--add", event + "=hot a=%di:s64 b=%si:s64")
                .run()
                .ok();
        try {
            Workload calls = new Workload("call", Workload.SYSCALLS.events());
            compare("uprobe hits with two arguments", calls, List.of("-e", UPROBE), List.of("-e", event));
            compare("uprobe hits with stacks", calls, List.of("--stacks", "-e", UPROBE), List.of("-g", "-e", event));
        } finally {
            Command.of("perf", "probe", "-q", "--del", event).run().ok();
        }
    }

    /** How much longer one call of the traced program takes under each kind of probe. */
    static void probes() {
        String program = Workload.PROGRAM.toString();
        Figures.table("What a probe adds to each call:", "Probe", "ns");
        overhead("tracepoint", "syscall", "-e", "tracepoint:" + Workload.TRACEPOINT);
        if (Files.exists(Path.of("/sys/bus/event_source/devices/kprobe"))) {
            overhead("kprobe", "syscall", "-e", "kprobe:__x64_sys_getppid");
            overhead("kretprobe", "syscall", "-e", "kretprobe:__x64_sys_getppid");
        } else {
            Figures.row("kprobe, kretprobe", "not measured: this kernel has none");
        }
        overhead("usdt", "usdt", "-e", "usdt:" + program + ":bench:tick");
        overhead("uprobe", "call", "-e", UPROBE);
        overhead("uprobe with `--stacks`", "call", "--stacks", "-e", UPROBE);
        overhead("uretprobe", "call", "-e", "uretprobe:" + program + ":hot");
    }

    private static void overhead(String name, String mode, String... options) {
        Workload workload = new Workload(mode, Workload.SYSCALLS.events() / 40);
        Recorder recorder = Recorder.ktrail("probe", (Object[]) options);
        Rounds<Double> rounds = new Rounds<Double>()
                .add(
                        name,
                        () -> workload.under(recorder).loopSeconds() * 1e9 / workload.events()
                                - workload.untracedLoopNs())
                .run();
        Figures.row(name, rounds.median(name, Double::doubleValue));
    }

    private static void compare(String what, Workload workload, List<String> ours, List<String> theirs) {
        Rounds<Cost> rounds = new Rounds<Cost>()
                .add(KTRAIL, () -> workload.cost(Recorder.ktrail("ktrail", ours)))
                .add(PERF, () -> workload.cost(Recorder.perf("perf", "-m", "8M", theirs)))
                .add(PERF_ZSTD, () -> workload.cost(Recorder.perf("perf", "-m", "8M", "-z", theirs)))
                .run();
        rounds.print(
                "%,d %s:".formatted(workload.events(), what),
                List.of(
                        "Recorder",
                        "CPU ns an event",
                        "Workload ns a call",
                        "Bytes an event",
                        "Peak MiB",
                        "Events missing"),
                cost -> new double[] {cost.recorderNs(), cost.loopNs(), cost.bytes(), cost.peakMib(), cost.missing()});
        Figures.targets();
        Figures.atMost("Recorder CPU ÷ " + PERF, rounds.ratio(KTRAIL, PERF, Cost::recorderNs), 0.25);
        Figures.atMost("Workload time ÷ " + PERF, rounds.ratio(KTRAIL, PERF, Cost::loopNs), 1.05);
        Figures.atMost("Bytes ÷ " + PERF_ZSTD, rounds.ratio(KTRAIL, PERF_ZSTD, Cost::bytes), 0.5);
        Figures.atMost("Events missing, worst run", rounds.max(KTRAIL, Cost::missing), 0);
    }
}
