package dev.ktrail.daemon;

import static dev.ktrail.daemon.Workloads.argument;
import static dev.ktrail.daemon.Workloads.byThread;
import static dev.ktrail.daemon.Workloads.decode;
import static dev.ktrail.daemon.Workloads.hits;
import static dev.ktrail.daemon.Workloads.hotProbe;
import static dev.ktrail.daemon.Workloads.lost;
import static dev.ktrail.daemon.Workloads.only;
import static dev.ktrail.daemon.Workloads.perfDescriptors;
import static dev.ktrail.daemon.Workloads.range;
import static dev.ktrail.daemon.Workloads.samples;
import static dev.ktrail.daemon.Workloads.suspend;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.linux.Cpus;
import dev.ktrail.testing.Await;
import dev.ktrail.testing.Command;
import dev.ktrail.testing.Json;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Running;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Overload, kills and stalled readers, on this machine's kernel. */
@Tag("slow")
class RecordFaultsIT {
    @TempDir
    Path dir;

    /** No record follows the loss, so the kernel never writes a LOST record for it. */
    @Test
    void withATinyRingAndAStoppedRecorderStoredPlusLostIsFired() {
        Path rec = dir.resolve("rec");
        try (Running recorder =
                Ktrail.start("record", "-o", rec, "-e", hotProbe(), "--ring-size", "4K", "--max-rate", 0)) {
            suspend(recorder.awaitRecording());
            Command.of(hits(), "fork", "calls", 10_000).run().ok();
            recorder.signal("TERM");
            recorder.signal("CONT");
            assertThat(recorder.await().ok().stderr()).contains("--ring-size");
        }
        List<Map<String, Object>> lines = decode(rec);

        assertThat(samples(lines, "uprobe")).isNotEmpty().hasSizeLessThan(10_000);
        assertThat(samples(lines, "uprobe").size() + lost(lines)).isEqualTo(20_000);
        assertThat(only(lines, "type", "gap")).allMatch(gap -> "ring_full".equals(gap.get("reason")));
    }

    /** Outsiders overflow the task ring of the one CPU on which the target then forks. */
    @Test
    void aChildWhoseForkWasLostIsFoundAgainAndLeavesAGap() throws IOException {
        Path rec = dir.resolve("rec");
        Path fork = dir.resolve("fork");
        Path call = dir.resolve("call");
        Object[] pinned = {"taskset", "-c", Cpus.online().nextSetBit(0)};
        try (Running target = Command.of(
                                pinned, hits(), "await", fork, "fork", "say", "forked", "await", call, "calls", 5)
                        .start();
                Running recorder = Ktrail.start("record", "-o", rec, "--pid", target.pid(), "-e", hotProbe())) {
            suspend(recorder.awaitRecording());
            Command.shell("exec \"$@\" bash -c 'for _ in {1..30000}; do printf x > /proc/self/comm; done'", pinned)
                    .run()
                    .ok();
            Files.createFile(fork);
            target.awaitStdout("forked");
            recorder.signal("CONT");
            Await.until(
                    "the recovery",
                    () -> !only(decode(rec), "stream", "samples").isEmpty());
            Files.createFile(call);
            recorder.await().ok();
        }
        List<Map<String, Object>> lines = decode(rec);

        assertThat(only(lines, "type", "fork")).isEmpty();
        assertThat(byThread(samples(lines, "uprobe")).values()).map(List::size).containsExactly(5, 5);
        assertThat(samples(lines, "uprobe")).allMatch(sample -> "hits".equals(sample.get("comm")));
    }

    @Test
    void afterAKillEverythingOlderThanASecondDecodesAndNoProbeIsLeft() throws IOException {
        Path rec = dir.resolve("rec");
        Random random = new Random(20240611);
        Map<Long, Long> owed = new HashMap<>();
        try (Running bystander = Command.of(hits(), "await", "never").start()) {
            for (int round = 0; round < 3; round++) {
                try (Running recorder = Ktrail.start("record", "-o", rec, "-e", hotProbe())
                                .awaitRecording();
                        Running workload =
                                Command.of(hits(), "paced", 1_000_000).start()) {
                    assertThat(firstByteOfHot(bystander)).isEqualTo("cc");
                    workload.awaitStdout((1100 + random.nextInt(700)) + " ");
                    long killedMillis = System.currentTimeMillis();
                    recorder.stop("KILL").expect(137);
                    owed.put(workload.pid(), callsBefore(workload.stdout(), killedMillis - 1000));
                }
                Await.until(
                        "the breakpoint to go", () -> !firstByteOfHot(bystander).equals("cc"));
            }
        }
        List<Map<String, Object>> lines = decode(rec);

        owed.forEach((pid, count) -> {
            List<Map<String, Object>> calls = only(samples(lines, "uprobe"), "pid", pid);
            assertThat(calls).hasSizeGreaterThanOrEqualTo(count.intValue());
            assertThat(calls).map(call -> argument(call, "a")).isEqualTo(range(0, calls.size()));
        });
        assertThat(only(lines, "type", "gap"))
                .map(gap -> gap.get("reason"))
                .containsExactly("not_running", "not_running");
    }

    private static long callsBefore(String log, long millis) {
        long count = log.lines()
                .filter(line -> Long.parseLong(line.split(" ", -1)[1]) < millis)
                .count();
        assertThat(count).isPositive();
        return count;
    }

    private static String firstByteOfHot(Running process) {
        String script = """
                base=$(grep -m1 /hits /proc/$1/maps | cut -d- -f1)
                offset=$(nm "$2" | awk '$3 == "hot" { print $1 }')
                dd if=/proc/$1/mem bs=1 count=1 skip=$((0x$base + 0x$offset)) 2>/dev/null | od -An -tx1
                """;
        return Command.shell(script, process.pid(), hits()).run().ok().stdout().strip();
    }

    @Test
    void aProbeOverItsRateIsClosedAndComesBack() {
        Path rec = dir.resolve("rec");
        try (Running recorder = Ktrail.start("record", "-o", rec, "-e", hotProbe(), "--max-rate", 2000)
                .awaitRecording()) {
            long attached = perfDescriptors(recorder);
            try (Running flood = Command.of(hits(), "spin").start()) {
                recorder.awaitStderr("more than 2000 times in a second and is closed for 2.00s");
                Await.until("its descriptors to close", () -> perfDescriptors(recorder) < attached);
                assertThat(flood.isAlive()).isTrue();
            }
            Await.until("a hit after the reopening", () -> {
                Command.of(hits(), "paced", 2).run().ok();
                return Ktrail.run("decode", rec).stdout().contains("hot(a=1, b=7)");
            });
            recorder.stop().ok();
        }
        List<Map<String, Object>> gaps = only(decode(rec), "reason", "rate_limited");

        assertThat(gaps)
                .hasSizeGreaterThanOrEqualTo(2)
                .allMatch(gap -> hotProbe().startsWith((String) gap.get("probe")));
        assertThat(gaps.getLast().get("to")).isNotNull();
    }

    /** The loader has exited long before the recorder can look, and nobody reads the recorder's stdout. */
    @Test
    void aStalledReaderCostsNoRecordAndAShortProcessIsStillNamed() {
        Path rec = dir.resolve("rec");
        String stalled = "mkfifo \"$1\"; exec 3<>\"$1\"; shift; head -c 65536 /dev/zero >&3; exec \"$@\" >&3";
        long loader;
        try (Running recorder = Command.shell(stalled, dir.resolve("fifo"), Ktrail.executable(), "record", "-o", rec)
                .start()) {
            suspend(recorder.awaitRecording());
            try (Running load = Command.of(hits(), "bpf", 300).start()) {
                loader = load.pid();
                load.await().ok();
            }
            recorder.signal("CONT");
            Await.until(
                    "the loads to be stored",
                    () -> only(only(decode(rec), "type", "bpf_event"), "pid", loader)
                                    .size()
                            >= 300);
            recorder.stop().ok();
        }
        assertThat(only(Ktrail.json("timeline", rec), "type", "bpf_loaded"))
                .map(load -> Json.map(load.get("by")))
                .filteredOn(by -> by.get("pid").equals(loader))
                .hasSize(300)
                .allMatch(
                        by -> "hits".equals(by.get("comm")) && hits().toString().equals(by.get("exe")));
    }
}
