package dev.ktrail.bench;

import dev.ktrail.testing.Command;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Programs;
import dev.ktrail.testing.Running;
import dev.ktrail.testing.Scratch;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** The traced program on CPU 1, with a recorder around it on CPU 0. */
record Workload(String mode, long events) {
    static final Path PROGRAM =
            Programs.compileC("bench/workload.c", "-O2", "-fno-omit-frame-pointer", "-fcf-protection=none");
    static final Path FOLDER = Scratch.directory("bench");
    static final String TRACEPOINT = "syscalls:sys_enter_getppid";
    static final Workload SYSCALLS = new Workload("syscall", Long.getLong("events", 10_000_000));

    private static final Path REPORT = FOLDER.resolve("workload");

    /** A recorder's words up to {@code -- COMMAND}, and where it writes. */
    record Recorder(Path output, List<Object> words, boolean isPerf) {
        static Recorder ktrail(String name, Object... options) {
            Path output = FOLDER.resolve(name);
            return new Recorder(output, List.of(Ktrail.executable(), "record", "-o", output, options), false);
        }

        static Recorder perf(Perf perf, Object... options) {
            Path output = FOLDER.resolve(perf.name());
            return new Recorder(
                    output,
                    List.of(perf.words(), "record", "-q", "--no-buildid-cache", "-m", "8M", "-o", output, options),
                    true);
        }

        /** The hits that the last run stored. */
        long samples() {
            return isPerf
                    ? PerfHits.count(output)
                    : (Long) Ktrail.json("info", output).getFirst().get("samples");
        }

        /** Returns once its events are live, which is also when perf starts its command. */
        private Running attach(long pid) {
            // By whole paths, since perf puts its own folder first in PATH.
            String idle = "echo recording to perf.data >&2; exec /bin/sleep 3600";
            List<String> rest = isPerf ? List.of("--", "/bin/sh", "-c", idle) : List.of("--max-rate", "0");
            Running running =
                    Command.of("taskset", "-c", 0, words, "--pid", pid, rest).start();
            running.awaitStderr("recording to");
            return running;
        }
    }

    /** One run. {@code recorderSeconds} is the CPU time of everything but the workload. */
    record Run(Usage whole, double recorderSeconds, double loopSeconds, double bytes) {}

    /** What the events added to a run that had none, for each event. */
    record Cost(double recorderNs, double loopNs, double bytes, double peakMib, double missing) {}

    Run under(Recorder recorder) {
        Command.of("rm", "-rf", recorder.output()).run().ok();
        Usage usage = Usage.of("taskset", "-c", 0, recorder.words(), "--", PROGRAM, mode, events, 1, REPORT);
        double[] own = Usage.numbers(REPORT);
        return new Run(usage, usage.cpuSeconds() - own[1] / 1e9, own[0] / 1e9, Usage.diskBytes(recorder.output()));
    }

    /** Leaves start-up out of the CPU time by subtracting an empty run. Bytes include all context. */
    Cost cost(Recorder recorder) {
        Run empty = new Workload(mode, 0).under(recorder);
        Run full = under(recorder);
        return new Cost(
                (full.recorderSeconds() - empty.recorderSeconds()) * 1e9 / events,
                full.loopSeconds() * 1e9 / events,
                full.bytes() / events,
                full.whole().peakMib(),
                (double) (events - recorder.samples()));
    }

    /** Attaches to the waiting workload, and counts the recorder's CPU time from the first hit to the last. */
    Cost attachedCost(Recorder recorder) {
        Command.of("rm", "-rf", recorder.output()).run().ok();
        try (Running workload =
                Command.of(PROGRAM, mode, events, 1, REPORT, "wait").start()) {
            workload.awaitStderr("ready");
            Duration cpu;
            double peakMib;
            try (Running running = recorder.attach(workload.pid())) {
                Duration before = Usage.cpuSoFar(running.pid());
                workload.signal("USR1");
                workload.awaitStderr("fired");
                cpu = Usage.cpuSoFar(running.pid()).minus(before);
                peakMib = Usage.peakMibSoFar(running.pid());
                running.stop();
            }
            workload.signal("USR1");
            workload.await().ok();
            return new Cost(
                    cpu.toNanos() / (double) events,
                    Usage.numbers(REPORT)[0] / events,
                    Usage.diskBytes(recorder.output()) / events,
                    peakMib,
                    (double) (events - recorder.samples()));
        }
    }

    double untracedLoopNs() {
        Usage.of(PROGRAM, mode, events, 1, REPORT);
        return Usage.numbers(REPORT)[0] / events;
    }
}
