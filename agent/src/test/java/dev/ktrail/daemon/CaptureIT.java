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

import dev.ktrail.testing.Guest;
import dev.ktrail.testing.GuestTest;
import dev.ktrail.testing.Json;
import dev.ktrail.testing.Kernel;
import dev.ktrail.testing.Kernels;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Running;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** One recording in each guest, with perf listening beside it, decoded on the host. */
@Kernels(value = Kernel.V6_1_176, portable = true)
class CaptureIT {
    /** An instance's tracer has a trampoline of its own, which is freed again. */
    private static final String CHANGES = """
            cd /sys/kernel/tracing
            mkdir instances/capture
            echo vfs_rmdir > instances/capture/set_ftrace_filter
            echo function > instances/capture/current_tracer
            echo nop > instances/capture/current_tracer
            rmdir instances/capture
            sysctl -q kernel.sched_schedstats=1
            sysctl -q kernel.sched_schedstats=0
            """;

    private record Outcome(
            Path recording,
            List<Map<String, Object>> lines,
            List<PerfScript.Change> perf,
            long recorderPid,
            String stderr) {}

    private static String mkdirat(Guest guest) {
        return guest.kernel().isAtLeast("7.0") ? "filename_mkdirat" : "do_mkdirat";
    }

    private static Outcome play(Guest guest) {
        return guest.once("capture", () -> {
            Running recorder = guest.record(
                    "--quiet",
                    "-o",
                    "capture",
                    "--verify-interval",
                    0,
                    "-e",
                    "kprobe:" + mkdirat(guest) + "(dfd:s32,name:ptr,mode:u16)",
                    "-e",
                    "kretprobe:" + mkdirat(guest),
                    "-e",
                    hotProbe(),
                    "-e",
                    "uretprobe:" + hits() + ":hot",
                    "-e",
                    "kprobe:__x64_sys_poll()");
            // Before Linux 5.11 a BPF program counts as locked memory, along with the rings.
            guest.sh(
                    "ulimit -l unlimited; perf record -qNB --no-bpf-event --synth=no -a --kcore -k mono -e dummy -o perf.data -- bash -ec "
                            + Guest.quote(CHANGES + hits() + " bpf 1"));
            guest.sh("for cpu in 0 1; do taskset -c $cpu " + hits() + " thread calls 200 mkdirs 50; done");
            String stderr = recorder.stop().ok().stderr();
            Path recording = guest.fetch("capture");
            return new Outcome(
                    recording,
                    decode(recording),
                    PerfScript.read(guest.fetch("perf.data/data")),
                    recorder.pid(),
                    stderr);
        });
    }

    @GuestTest
    void aTrampolineIsAnnouncedThenFilledAndEmptiedThenWithdrawn(Guest guest) {
        Outcome outcome = play(guest);
        Map<String, Object> freed = only(only(outcome.lines(), "name", "ftrace_trampoline"), "unregister", true)
                .getFirst();
        List<Map<String, Object>> life = only(outcome.lines(), "address", freed.get("address"));
        int end = life.indexOf(freed) + 1;
        life = life.subList(end - 4, end);
        int bodyDigits = 2 * ((Long) freed.get("length")).intValue();

        assertThat(life).map(line -> line.get("type")).containsExactly("ksymbol", "text_poke", "text_poke", "ksymbol");
        assertThat(life.get(0))
                .containsEntry("kind", "ool")
                .containsEntry("unregister", false)
                .containsEntry("comm", "bash");
        assertThat(life.get(1)).containsEntry("old", "").containsEntry("symbol", "ftrace_trampoline");
        assertThat((String) life.get(1).get("new")).hasSize(bodyDigits);
        assertThat((String) life.get(2).get("old")).hasSize(bodyDigits);
        assertThat(life.get(2)).containsEntry("new", "");
        assertThat(outcome.stderr()).doesNotContain(" is unavailable", " is unproven");
    }

    /** On 6.1.176, perf being the later listener inflates the size of each of ktrail's records. */
    @GuestTest
    void everyPokeAndKsymbolEqualsWhatPerfSaw(Guest guest) {
        Outcome outcome = play(guest);
        List<PerfScript.Change> ours = PerfScript.ofDecoded(outcome.lines());

        assertThat(outcome.perf())
                .hasSizeGreaterThan(20)
                .anyMatch(change -> change.what().contains("ool true ftrace_trampoline"))
                .anyMatch(change -> change.what().contains("bpf false bpf_prog_"));
        outcome.perf().stream()
                .collect(Collectors.groupingBy(PerfScript.Change::cpu))
                .forEach((cpu, theirs) -> {
                    // Both read the clock while the record is written, so each of ours is nearest in time to its twin.
                    List<PerfScript.Change> onCpu =
                            ours.stream().filter(change -> change.cpu() == cpu).toList();
                    PerfScript.Change first = onCpu.stream()
                            .filter(change ->
                                    change.what().equals(theirs.getFirst().what()))
                            .min(Comparator.comparingLong(change ->
                                    Math.abs(change.timeNs() - theirs.getFirst().timeNs())))
                            .orElseThrow();
                    List<PerfScript.Change> window = onCpu.stream()
                            .skip(onCpu.indexOf(first))
                            .limit(theirs.size())
                            .toList();
                    assertThat(window)
                            .map(PerfScript.Change::what)
                            .isEqualTo(
                                    theirs.stream().map(PerfScript.Change::what).toList());
                    for (int i = 0; i < theirs.size(); i++) {
                        // The kernel serves perf first, so our time lies between perf's for this record and for the
                        // next.
                        long nextNs = i + 1 < theirs.size()
                                ? theirs.get(i + 1).timeNs()
                                : theirs.get(i).timeNs() + 10_000_000_000L;
                        assertThat(window.get(i).timeNs())
                                .isBetween(theirs.get(i).timeNs(), nextNs);
                    }
                });
    }

    @GuestTest
    void allFourKindsOfProbeGiveExactCountsArgumentsAndReturnValues(Guest guest) {
        Outcome outcome = play(guest);
        List<Map<String, Object>> lines = only(outcome.lines(), "comm", "hits");

        assertThat(byThread(only(samples(lines, "kprobe"), "function", mkdirat(guest)))
                        .values())
                .hasSize(4)
                .allSatisfy(calls -> {
                    assertThat(calls).map(call -> argument(call, "dfd")).isEqualTo(range(1000, 50));
                    assertThat(calls)
                            .allMatch(call ->
                                    argument(call, "mode").equals(0700 + ((Long) argument(call, "dfd") - 1000) % 8));
                });
        assertThat(samples(lines, "kretprobe"))
                .hasSize(4 * 50)
                .allMatch(call -> call.get("retval").equals(-9L));
        assertThat(byThread(samples(lines, "uprobe")).values()).hasSize(4).allSatisfy(calls -> {
            assertThat(calls).map(call -> argument(call, "a")).isEqualTo(range(0, 200));
            assertThat(calls).allMatch(call -> argument(call, "b").equals(7L));
        });
        assertThat(byThread(samples(lines, "uretprobe")).values())
                .hasSize(4)
                .allSatisfy(returns ->
                        assertThat(returns).map(call -> call.get("retval")).isEqualTo(range(9, 200)));
        assertThat(only(samples(lines, "uprobe"), "cpu", 1L)).hasSize(2 * 200);
        assertThat(only(outcome.lines(), "type", "gap")).isEmpty();
    }

    /** The drain itself sleeps in poll, as perf does. */
    @GuestTest
    void theRecordersOwnHitsAreLeftOut(Guest guest) {
        Outcome outcome = play(guest);
        List<Map<String, Object>> polls = only(samples(outcome.lines(), "kprobe"), "function", "__x64_sys_poll");

        assertThat(only(polls, "comm", "perf")).isNotEmpty();
        assertThat(only(polls, "pid", outcome.recorderPid())).isEmpty();
    }

    @GuestTest
    void aProcessThatExitsAtOnceIsStillIdentified(Guest guest) {
        assertThat(only(Ktrail.json("timeline", play(guest).recording()), "type", "switch"))
                .map(change -> Json.map(change.get("by")))
                .filteredOn(by -> "sysctl".equals(by.get("comm")))
                .hasSizeGreaterThanOrEqualTo(2)
                .allMatch(by -> ((String) by.get("exe")).endsWith("sbin/sysctl"));
    }
}
