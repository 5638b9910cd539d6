package dev.ktrail.daemon;

import static dev.ktrail.daemon.Workloads.decode;
import static dev.ktrail.daemon.Workloads.hits;
import static dev.ktrail.daemon.Workloads.hotProbe;
import static dev.ktrail.daemon.Workloads.only;
import static dev.ktrail.daemon.Workloads.samples;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.testing.Await;
import dev.ktrail.testing.Guest;
import dev.ktrail.testing.GuestTest;
import dev.ktrail.testing.Kernel;
import dev.ktrail.testing.Kernels;
import dev.ktrail.testing.Running;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** CPUs come and go and the clock is set, under a daemon that watches one cgroup and is then killed. */
@Kernels(Kernel.V6_12)
class ChangingMachineIT {
    private static final String CPU1 = "/sys/devices/system/cpu/cpu1/online";
    private static final String COVERED = "CPU 1 is online and covered";
    private static final long YEAR_SECONDS = 365 * 86_400;

    private record Outcome(List<Map<String, Object>> lines, String probesBefore, String probesAfter) {}

    private static Outcome play(Guest guest) {
        return guest.once("changing machine", () -> {
            guest.sh("""
                    mkdir cgroups; mount -t cgroup2 none cgroups
                    echo +pids > cgroups/cgroup.subtree_control
                    mkdir -p cgroups/watched/below
                    echo 0 >\s""" + CPU1);
            try (Running recorder = guest.record(
                    "--quiet",
                    "-o",
                    "machine",
                    "--verify-interval",
                    0,
                    "--cgroup",
                    "/scratch/cgroups/watched",
                    "-e",
                    "kprobe:do_mkdirat(dfd:s32)",
                    "-e",
                    hotProbe())) {
                disturb(guest, recorder);
                String list = "cat /sys/kernel/debug/kprobes/list";
                String before = guest.sh(list);
                Await.until(
                        "the last hits to be stored",
                        () -> samples(decode(guest.fetch("machine")), "uprobe").size() >= 15);
                recorder.stop("KILL");
                return new Outcome(decode(guest.fetch("machine")), before, guest.sh(list));
            } finally {
                guest.sh("rmdir cgroups/watched/below cgroups/watched; umount cgroups");
            }
        });
    }

    private static void disturb(Guest guest, Running recorder) {
        recorder.signal("STOP");
        guest.sh("echo 1 > " + CPU1 + "; echo 0 > " + CPU1);
        recorder.signal("CONT");
        recorder.awaitStderr("CPU 1 was online for a moment");

        guest.sh("echo 1 > " + CPU1);
        fireOnCpu1(guest, recorder, 1);

        guest.sh("echo 0 > " + CPU1);
        recorder.awaitStderr("CPU 1 went offline");
        guest.sh("echo 1 > " + CPU1);
        fireOnCpu1(guest, recorder, 2);

        recorder.signal("STOP");
        guest.sh("echo 0 > " + CPU1 + "; echo 1 > " + CPU1);
        recorder.signal("CONT");
        fireOnCpu1(guest, recorder, 3);

        guest.sh(hits() + " calls 100 mkdirs 100");
        guest.sh("date -s @$(($(date +%s) + " + YEAR_SECONDS + "))");
        fire(guest, 4);
        guest.sh("date -s @$(($(date +%s) - " + YEAR_SECONDS + "))");
        fire(guest, 5);
    }

    private static void fireOnCpu1(Guest guest, Running recorder, int round) {
        Await.until(
                "CPU 1 to be covered",
                () -> recorder.stderr()
                                .lines()
                                .filter(line -> line.contains(COVERED))
                                .count()
                        == round);
        fire(guest, round);
    }

    /** Round N makes N calls of each kind and loads a BPF program, all on CPU 1. */
    private static void fire(Guest guest, int round) {
        guest.sh("echo $$ > cgroups/watched/below/cgroup.procs; exec taskset -c 1 %s calls %d mkdirs %d bpf 1"
                .formatted(hits(), round, round));
    }

    private static List<List<Map<String, Object>>> rounds(Outcome outcome, String kind) {
        return List.copyOf(samples(outcome.lines(), kind).stream()
                .collect(Collectors.groupingBy(sample -> sample.get("pid"), LinkedHashMap::new, Collectors.toList()))
                .values());
    }

    @GuestTest
    void aCpuThatComesLateOrReturnsIsCoveredAgainAndOnlyTheCgroupIsRecorded(Guest guest) {
        Outcome outcome = play(guest);

        assertThat(rounds(outcome, "uprobe")).map(List::size).containsExactly(1, 2, 3, 4, 5);
        assertThat(rounds(outcome, "kprobe")).map(List::size).containsExactly(1, 2, 3, 4, 5);
        for (List<Map<String, Object>> round : rounds(outcome, "uprobe")) {
            assertThat(only(
                            only(outcome.lines(), "type", "bpf_event"),
                            "pid",
                            round.getFirst().get("pid")))
                    .isNotEmpty()
                    .allMatch(event -> event.get("cpu").equals(1L));
        }
        assertThat(only(outcome.lines(), "reason", "cpu_offline"))
                .filteredOn(gap -> gap.get("to") != null)
                .hasSize(4)
                .allMatch(gap -> gap.get("cpu").equals(1L));
    }

    @GuestTest
    void timesFollowTheWallClockWhicheverWayItSteps(Guest guest) {
        List<Instant> times = rounds(play(guest), "uprobe").stream()
                .map(round -> Instant.parse((String) round.getFirst().get("time")))
                .toList();

        assertThat(Duration.between(times.get(2), times.get(3)).toSeconds())
                .isBetween(YEAR_SECONDS - 2, YEAR_SECONDS + 600);
        assertThat(Duration.between(times.get(2), times.get(4)).toSeconds()).isBetween(-3L, 600L);
    }

    @GuestTest
    void aKillLeavesNoProbe(Guest guest) {
        assertThat(play(guest).probesBefore()).contains("do_mkdirat");
        assertThat(play(guest).probesAfter()).isEmpty();
    }
}
