package dev.ktrail.bench;

import dev.ktrail.bench.Workload.Cost;
import dev.ktrail.bench.Workload.Recorder;
import dev.ktrail.testing.Command;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;

/** What recording costs the recorder, the traced program and the disk. */
final class RecordingCost {
    private static final String KTRAIL = "`ktrail record`";
    private static final String PLAIN = "record -m 8M";
    private static final String ZSTD = "record -m 8M -z";
    private static final String UPROBE = "uprobe:" + Workload.PROGRAM + ":framed(a:s64,b:s64)";
    private static final String STEPPED = "uprobe:" + Workload.PROGRAM + ":hot(a:s64,b:s64)";
    private static final Traced GETPPID = new Traced(
            "getppid calls, through their tracepoint",
            Workload.SYSCALLS,
            List.of("-e", "tracepoint:" + Workload.TRACEPOINT),
            List.of("-e", Workload.TRACEPOINT));

    private RecordingCost() {}

    /** A workload, and how each recorder is asked to trace it. */
    private record Traced(String title, Workload workload, List<String> ours, List<String> theirs) {}

    static void tracepoint() {
        compare(GETPPID, 0.2, 0.3);
        Recorder daemon = Recorder.ktrail("daemon", "--listen", "0", GETPPID.ours());
        print(
                new Rounds<Cost>()
                        .add(
                                "`ktrail record --listen`",
                                () -> GETPPID.workload().cost(daemon))
                        .run(),
                "The same, tuned as a daemon:");
    }

    static void attached() {
        Workload workload = GETPPID.workload();
        Rounds<Cost> rounds = contenders(GETPPID, workload::attachedCost).run();
        print(
                rounds,
                "%,d %s, attached by `--pid`, from the first hit to the last:"
                        .formatted(workload.events(), GETPPID.title()));
        judge(rounds, 0.25);
    }

    static void uprobe() {
        withPerfProbe(
                "framed",
                event -> compare(
                        new Traced(
                                "uprobe hits with two arguments",
                                new Workload("call", Workload.SYSCALLS.events()),
                                List.of("-e", UPROBE),
                                List.of("-e", event)),
                        0.5,
                        0.5));
    }

    /** A tenth of the hits, since each takes several times as long. */
    static void stepped() {
        withPerfProbe(
                "hot",
                event -> compare(
                        new Traced(
                                "uprobe hits on a single-stepped instruction",
                                new Workload("call", Workload.SYSCALLS.events() / 10),
                                List.of("-e", STEPPED),
                                List.of("-e", event)),
                        0.5,
                        0.5));
    }

    static void stacks() {
        withPerfProbe(
                "framed",
                event -> compare(
                        new Traced(
                                "uprobe hits with stacks",
                                new Workload("call", Workload.SYSCALLS.events()),
                                List.of("--stacks", "-e", UPROBE),
                                List.of("-g", "-e", event)),
                        0.5,
                        0.5));
    }

    private static void withPerfProbe(String function, Consumer<String> user) {
        String event = "ktrail_bench_" + ProcessHandle.current().pid() + ":" + function;
        Command.of(
                        "perf",
                        "probe",
                        "-q",
                        "-x",
                        Workload.PROGRAM,
                        "--add",
                        event + "=" + function + " a=%di:s64 b=%si:s64")
                .run()
                .ok();
        try {
            user.accept(event);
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
        overhead("uprobe on an emulated instruction", "call", "-e", UPROBE);
        overhead("the same with `--stacks`", "call", "--stacks", "-e", UPROBE);
        overhead("uprobe on a single-stepped instruction", "call", "-e", STEPPED);
        overhead("uretprobe on that function", "call", "-e", "uretprobe:" + program + ":hot");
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

    private static void compare(Traced traced, double cpuTarget, double bytesTarget) {
        Workload workload = traced.workload();
        String zstd = Perf.HOSTS.label(ZSTD);
        Rounds<Cost> rounds = contenders(traced, workload::cost)
                .add(zstd, () -> workload.cost(Recorder.perf(Perf.HOSTS, "-z", traced.theirs())))
                .run();
        print(rounds, "%,d %s:".formatted(workload.events(), traced.title()));
        judge(rounds, cpuTarget);
        Figures.atMost("Bytes ÷ " + zstd, rounds.ratio(KTRAIL, zstd, Cost::bytes), bytesTarget);
    }

    private static Rounds<Cost> contenders(Traced traced, Function<Recorder, Cost> measure) {
        Rounds<Cost> rounds =
                new Rounds<Cost>().add(KTRAIL, () -> measure.apply(Recorder.ktrail("ktrail", traced.ours())));
        for (Perf perf : Perf.BOTH) {
            rounds.add(perf.label(PLAIN), () -> measure.apply(Recorder.perf(perf, traced.theirs())));
        }
        return rounds;
    }

    private static void print(Rounds<Cost> rounds, String title) {
        rounds.print(
                title,
                List.of(
                        "Recorder",
                        "CPU ns an event",
                        "Workload ns a call",
                        "Bytes an event",
                        "Peak MiB",
                        "Events missing"),
                cost -> new double[] {cost.recorderNs(), cost.loopNs(), cost.bytes(), cost.peakMib(), cost.missing()});
    }

    private static void judge(Rounds<Cost> rounds, double cpuTarget) {
        Figures.targets();
        for (Perf perf : Perf.BOTH) {
            String peer = perf.label(PLAIN);
            Figures.atMost("Recorder CPU ÷ " + peer, rounds.ratio(KTRAIL, peer, Cost::recorderNs), cpuTarget);
            Figures.atMost("Workload time ÷ " + peer, rounds.ratio(KTRAIL, peer, Cost::loopNs), 1.05);
        }
        Figures.atMost("Events missing, worst run", rounds.max(KTRAIL, Cost::missing), 0);
    }
}
