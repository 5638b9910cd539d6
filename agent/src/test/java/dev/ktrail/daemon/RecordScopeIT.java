package dev.ktrail.daemon;

import static dev.ktrail.daemon.Workloads.argument;
import static dev.ktrail.daemon.Workloads.byThread;
import static dev.ktrail.daemon.Workloads.decode;
import static dev.ktrail.daemon.Workloads.hits;
import static dev.ktrail.daemon.Workloads.hotProbe;
import static dev.ktrail.daemon.Workloads.only;
import static dev.ktrail.daemon.Workloads.range;
import static dev.ktrail.daemon.Workloads.samples;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.testing.Command;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Running;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Who is recorded with a command and with --pid, on this machine's kernel. */
@Tag("slow")
class RecordScopeIT {
    @TempDir
    Path dir;

    @ParameterizedTest(name = "on JDK 22: {0}")
    @ValueSource(booleans = {false, true})
    void aCommandGivesEveryHitOfItsThreadsAndDescendantsAndNobodyElses(boolean oldestJdk) {
        Path rec = dir.resolve("rec");
        Object[] record = {
            "record",
            "-o",
            rec,
            "-e",
            hotProbe(),
            "-e",
            "uretprobe:" + hits() + ":hot",
            "-e",
            "uprobe:" + hits() + ":_start()",
            "--",
            hits(),
            "fork",
            "orphan",
            "thread",
            "calls",
            500
        };
        long outsiderPid;
        try (Running outsider = Command.of(hits(), "paced", 1_000_000).start()) {
            outsiderPid = outsider.pid();
            (oldestJdk ? Ktrail.onJdk22(record) : Ktrail.command(record)).run().ok();
        }
        Object[] read = {"decode", rec, "--format", "json"};
        List<Map<String, Object>> lines = (oldestJdk ? Ktrail.onJdk22(read) : Ktrail.command(read))
                .run()
                .ok()
                .json();

        List<Map<String, Object>> entries = samples(lines, "uprobe");
        assertThat(entries.getFirst()).containsEntry("function", "_start").containsEntry("comm", "hits");
        assertThat(byThread(only(entries, "function", "hot")).values())
                .hasSize(8)
                .allSatisfy(calls -> {
                    assertThat(calls).map(call -> argument(call, "a")).isEqualTo(range(0, 500));
                    assertThat(calls)
                            .allMatch(call -> argument(call, "b").equals(7L) && "hits".equals(call.get("comm")));
                });
        assertThat(byThread(samples(lines, "uretprobe")).values())
                .hasSize(8)
                .allSatisfy(returns ->
                        assertThat(returns).map(call -> call.get("retval")).isEqualTo(range(9, 500)));
        assertThat(only(lines, "pid", outsiderPid)).isEmpty();
        assertThat(only(lines, "type", "exit")).hasSize(10);
        assertThat(only(lines, "type", "gap")).isEmpty();
    }

    /** The threads are started all the while that ktrail attaches, and all hit the probes afterwards. */
    @Test
    void aRunningProcessIsCoveredOnceInEveryThreadAndTheRecordingEndsWithIt() throws IOException {
        Path rec = dir.resolve("rec");
        Path go = dir.resolve("go");
        try (Running target = Command.of(
                                hits(), "fork", "say", "forked", "churn", 900, "await", go, "syscalls", 3, "calls", 2)
                        .start();
                Running outsider = Command.of(hits(), "await", go, "calls", 2).start()) {
            target.awaitStdout("forked");
            try (Running recorder = Ktrail.command(
                            "record",
                            "-o",
                            rec,
                            "--pid",
                            target.pid(),
                            "-e",
                            hotProbe(),
                            "-e",
                            "tracepoint:syscalls:sys_enter_getppid")
                    .start()
                    .awaitRecording()) {
                Files.createFile(go);
                outsider.await().ok();
                assertThat(recorder.await().ok().stderr()).contains("stopped (process exited)");
            }
        }
        List<Map<String, Object>> lines = decode(rec);

        assertThat(byThread(samples(lines, "tracepoint")).values())
                .hasSize(1802)
                .allMatch(calls -> calls.size() == 3);
        assertThat(byThread(samples(lines, "uprobe")).values()).hasSize(1802).allMatch(calls -> calls.size() == 2);
        assertThat(only(lines, "type", "sample")).allMatch(sample -> "hits".equals(sample.get("comm")));
    }

    @Test
    void aTracepointFollowsACommandFromItsExec() {
        Path rec = dir.resolve("rec");
        Ktrail.command(
                        "record",
                        "-o",
                        rec,
                        "-e",
                        "tracepoint:syscalls:sys_enter_getppid",
                        "-e",
                        "tracepoint:syscalls:sys_exit_execve",
                        "--",
                        hits(),
                        "orphan",
                        "thread",
                        "syscalls",
                        1000)
                .run()
                .ok();
        List<Map<String, Object>> samples = samples(decode(rec), "tracepoint");

        assertThat(samples.getFirst()).containsEntry("probe", "tracepoint:syscalls:sys_exit_execve");
        assertThat(samples).hasSize(1 + 4 * 1000);
    }
}
