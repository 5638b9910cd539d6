package dev.ktrail.bench;

import dev.ktrail.testing.Command;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Programs;
import dev.ktrail.testing.Scratch;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** The traced program on CPU 1, with a recorder around it on CPU 0. */
record Workload(String mode, long events) {
    static final Path PROGRAM = Programs.compileC("bench/workload.c", "-O2", "-fno-omit-frame-pointer");
    static final Path FOLDER = Scratch.directory("bench");
    static final String TRACEPOINT = "syscalls:sys_enter_getppid";
    static final Workload SYSCALLS = new Workload("syscall", Long.getLong("events", 10_000_000));

    private static final Path REPORT = FOLDER.resolve("workload");

    /** A recorder's words up to {@code -- COMMAND}, and where it writes. */
    record Recorder(Path output, List<Object> words) {
        static Recorder ktrail(String name, Object... options) {
            Path output = FOLDER.resolve(name);
            return new Recorder(output, List.of(Ktrail.executable(), "record", "-o", output, options));
        }

        static Recorder perf(String name, Object... options) {
            Path output = FOLDER.resolve(name);
            return new Recorder(output, List.of("perf", "record", "-q", "--no-buildid-cache", "-o", output, options));
        }

        /** What the last run stored, by the recorder's own reader. */
        long samples() {
            if (words.getFirst().equals("perf")) {
                String script = "perf report --stats -i \"$1\" | awk '/SAMPLE events/ { print $3; exit }'";
                return Long.parseLong(
                        Command.shell(script, output).run().stdout().strip());
            }
            Map<String, Object> info = Ktrail.json("info", output).getFirst();
            return (Long) info.get("samples");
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

    double untracedLoopNs() {
        Usage.of(PROGRAM, mode, events, 1, REPORT);
        return Usage.numbers(REPORT)[0] / events;
    }
}
