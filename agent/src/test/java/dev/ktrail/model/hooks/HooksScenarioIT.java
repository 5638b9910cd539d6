package dev.ktrail.model.hooks;

import static dev.ktrail.testing.Kernel.V6_1;
import static dev.ktrail.testing.Kernel.V6_12;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.testing.Guest;
import dev.ktrail.testing.GuestTest;
import dev.ktrail.testing.Json;
import dev.ktrail.testing.Ktrail;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** Every way of hooking the kernel, recorded in a guest and read on the host. The steps are in scenario.sh. */
class HooksScenarioIT {
    @GuestTest({V6_1, V6_12})
    void hooksAtEachStepAreThoseThatTheKernelListed(Guest guest) throws IOException {
        Scenario scenario = Scenario.play(guest);
        List<Path> steps = scenario.steps();
        assertThat(steps).hasSizeGreaterThan(20);
        steps.parallelStream()
                .forEach(step -> KernelLists.read(step)
                        .assertEqualTo(
                                scenario.hooksAt(step), step.getFileName().toString()));
    }

    @GuestTest(V6_12)
    void hooksWithNoRecordingAreThoseOfTheRunningKernel(Guest guest) throws IOException {
        Scenario scenario = Scenario.play(guest);
        List<Map<String, Object>> hooks = Scenario.ofType(Json.lines(scenario.file("running.json")), "hook");
        KernelLists.read(scenario.step("peak")).assertEqualTo(hooks, "running kernel");
        assertThat(hooks).allSatisfy(hook -> assertThat(hook).containsEntry("evidence", "baseline"));
        Map<String, Object> program = users(hook(hooks, "vfs_rename", "bpf")).getFirst();
        assertThat(program).containsEntry("program", "vfs_rename");
        assertThat(Json.map(program.get("held_by"))).containsEntry("pid", scenario.pid("bpftrace"));
    }

    @GuestTest({V6_1, V6_12})
    void eachHookHasItsOwnerAndProcess(Guest guest) throws IOException {
        Scenario scenario = Scenario.play(guest);
        List<Map<String, Object>> hooks = scenario.hooksAt(scenario.step("peak"));
        for (String row : List.of(
                "vfs_mkdir ftrace tracer",
                "vfs_unlink ftrace instance",
                "vfs_link kprobe third",
                "vfs_truncate kprobe entry",
                "vfs_fallocate kprobe retprobe",
                "vfs_mkdir kprobe inner",
                "vfs_rename bpf bpftrace",
                "vfs_rename kprobe on-bpf",
                "vfs_mknod ftrace insmod-ops",
                "version_proc_show livepatch insmod-patch",
                "version_proc_show kprobe on-patch")) {
            List<String> words = List.of(row.split(" "));
            Map<String, Object> hook = hook(hooks, words.get(0), words.get(1));
            assertThat(hook).as(row).containsEntry("evidence", "observed");
            assertThat(Json.map(hook.get("by")))
                    .as(row)
                    .containsEntry("pid", scenario.pid(words.get(2)))
                    .containsEntry("comm", words.get(2).replaceFirst("insmod-.*", "insmod"))
                    .containsEntry("inferred", false);
        }
        Map<String, Object> kfunc = hook(hooks, "vfs_rename", "bpf");
        assertThat(Json.map(kfunc.get("by")))
                .containsEntry("exe", "/usr/bin/bpftrace")
                .containsEntry("uid", 0L);
        assertThat(users(kfunc).getFirst())
                .containsEntry("program", "vfs_rename")
                .containsEntry("program_inferred", false);
        assertThat(hook(hooks, "vfs_mknod", "ftrace")).containsEntry("owner", "kt_ops");
        assertThat(hook(hooks, "version_proc_show", "kprobe")).containsEntry("on_livepatched", true);
        assertThat(users(hook(hooks, "version_proc_show", "livepatch")))
                .extracting("patch")
                .containsExactly("kt_patch", "kt_patch_next");
        assertThat(users(hook(hooks, "vfs_link", "ftrace")))
                .extracting(user -> Json.map(user.get("by")).get("comm"))
                .containsExactly("tracer", "instance");
    }

    @GuestTest({V6_1, V6_12})
    void aModuleThatJoinsASharedSiteWithNoPokeIsInferred(Guest guest) throws IOException {
        Scenario scenario = Scenario.play(guest);
        Map<String, Object> user = users(hook(scenario.hooksAt(scenario.step("silent-ops")), "vfs_link", "ftrace"))
                .getLast();
        assertThat(user).containsEntry("owner", "kt_ops").containsEntry("evidence", "inferred");
        assertThat(Json.map(user.get("by")))
                .containsEntry("pid", scenario.pid("insmod-silent"))
                .containsEntry("inferred", true);
    }

    @GuestTest({V6_1, V6_12})
    void olderHooksAreTheBaseline(Guest guest) throws IOException {
        Scenario scenario = Scenario.play(guest);
        assertThat(scenario.hooksAt(scenario.step("baseline")))
                .hasSize(4)
                .allSatisfy(hook -> assertThat(hook)
                        .containsEntry("evidence", "baseline")
                        .containsEntry("since", null)
                        .containsEntry("by", null));
        assertThat(scenario.file("stderr")).contains("4 hooks at the start");
    }

    @GuestTest({V6_1, V6_12})
    void aBriefHookShowsWithItsInterval(Guest guest) throws IOException {
        Scenario scenario = Scenario.play(guest);
        List<Map<String, Object>> events =
                Ktrail.json("timeline", scenario.recording(), "--function", "vfs_statfs", "--owner", "kernel");
        assertThat(events).extracting("type").containsExactly("hook_added", "hook_removed");
        Instant added = Instant.parse(String.valueOf(events.getFirst().get("time")));
        Instant removed = Instant.parse(String.valueOf(events.getLast().get("time")));
        Instant inBetween = Instant.parse(Scenario.time(scenario.step("brief")));
        assertThat(added).isBefore(inBetween);
        assertThat(removed).isAfter(inBetween.plusMillis(200)).isBefore(Scenario.time(scenario.step("brief-gone")));
        assertThat(Duration.ofNanos((Long) events.getLast().getOrDefault("duration_ns", 0L)))
                .isCloseTo(Duration.between(added, removed), Duration.ofMillis(50));
    }

    @GuestTest({V6_1, V6_12})
    void trampolinesAreThoseOfKallsymsWithTheirSitesCounted(Guest guest) throws IOException {
        Scenario scenario = Scenario.play(guest);
        Path peak = scenario.step("peak");
        String listed = KernelLists.read(peak).enabledFunctions();
        List<Map<String, Object>> trampolines =
                Ktrail.json("trampolines", scenario.recording(), "--at", Scenario.time(peak)).stream()
                        .filter(row -> "ftrace".equals(row.get("kind")))
                        .toList();
        assertThat(trampolines)
                .extracting("address")
                .containsExactlyInAnyOrderElementsOf(scenario.file("kallsyms-at-peak")
                        .lines()
                        .filter(line -> line.endsWith("[__builtin__ftrace]"))
                        .map(line -> "0x" + line.substring(0, 16))
                        .toList());
        assertThat(trampolines).allSatisfy(row -> {
            long sites = Pattern.compile("tramp: " + row.get("address"))
                    .matcher(listed)
                    .results()
                    .count();
            assertThat(row).containsEntry("sites", sites).containsEntry("state", sites > 0 ? "active" : "idle");
            assertThat(row.get("length")).isNotNull();
        });
        assertThat(trampolines).extracting("ops_symbol").contains("kprobe_ftrace_ops", "global_ops", "kt_ops");
        assertThat(trampolines).extracting("callback").contains("klp_ftrace_handler", "kt_ops_callback");
    }

    @GuestTest({V6_1, V6_12})
    void theLiveOutputIsTheTimelineThatAnUnprivilegedReaderGets(Guest guest) throws IOException {
        Scenario scenario = Scenario.play(guest);
        String live = scenario.file("live");
        assertThat(scenario.file("missed")).as("missing from %s", live).isEmpty();
        assertThat(scenario.unprivileged("timeline").ok().stdout()).isEqualTo(live);
        assertThat(live)
                .containsPattern("(?m)^\\d\\d:\\d\\d:\\d\\d\\.\\d{3}  \\+ kprobe  vfs_mkdir\\+0x[59]  by inner\\["
                        + scenario.pid("inner") + "]$")
                .containsPattern("- kprobe  vfs_mkdir\\+0x[59]  by inner\\[\\d+] \\(inferred\\)")
                .doesNotContain("unclassified", "unexplained", "gap", "cond_resched", "\033");
        String insmod = "by insmod[" + scenario.pid("insmod-ops") + "]";
        assertThat(live.lines().filter(line -> line.contains(insmod)))
                .as("the module and its hook")
                .hasSize(2);
    }

    private static Map<String, Object> hook(List<Map<String, Object>> hooks, String function, String mechanism) {
        return hooks.stream()
                .filter(hook -> function.equals(hook.get("function")) && mechanism.equals(hook.get("mechanism")))
                .findFirst()
                .orElseThrow(() -> new AssertionError("no " + mechanism + " on " + function + " in " + hooks));
    }

    private static List<Map<String, Object>> users(Map<String, Object> hook) {
        return Json.maps(hook.get("users"));
    }
}
