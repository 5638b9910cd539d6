package dev.ktrail.model.hooks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.Batch;
import dev.ktrail.journal.Journal;
import dev.ktrail.testing.GuestTest;
import dev.ktrail.testing.Json;
import dev.ktrail.testing.Kernel;
import dev.ktrail.testing.Kernels;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Scrape;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;

/** Every way of hooking the kernel, recorded in a guest and read on the host. The steps are in scenario.sh. */
@Kernels(value = Kernel.V5_10, portable = true)
class HooksScenarioIT {
    Scenario play(Kernel kernel) {
        return Scenario.ofHooks(kernel, "none");
    }

    @GuestTest
    void hooksAtEachStepAreThoseThatTheKernelListed(Kernel kernel) throws IOException {
        Scenario scenario = play(kernel);
        List<Path> steps = scenario.steps();
        assertThat(steps).hasSizeGreaterThan(scenario.hadModules() ? 20 : 15);
        steps.parallelStream()
                .forEach(step -> KernelLists.read(step)
                        .assertEqualTo(
                                scenario.hooksAt(step), step.getFileName().toString()));
    }

    /** As where /proc/kcore or BTF is missing. */
    @GuestTest
    void theTextListsAloneGiveTheSameHooks(Kernel kernel) throws IOException {
        assertAsListed(play(kernel), Replays::withoutTables);
    }

    @GuestTest
    void soDoesAKernelThatReportsNoKprobesOrTrampolines(Kernel kernel) throws IOException {
        assertAsListed(play(kernel), Replays::withoutKprobeRecords);
    }

    private static void assertAsListed(Scenario scenario, UnaryOperator<List<Batch>> loss) throws IOException {
        List<Batch> batches = loss.apply(Replays.read(Journal.open(scenario.recording()), TimeRange.ALL));
        for (Path step : scenario.steps()) {
            long wallNs = ChronoUnit.NANOS.between(Instant.EPOCH, Instant.parse(Scenario.time(step)));
            KernelLists.read(step)
                    .assertEqualTo(
                            Scenario.ofType(Json.lines(Replays.state(batches, wallNs)), "hook"),
                            step.getFileName().toString());
        }
    }

    @GuestTest
    void hooksWithNoRecordingAreThoseOfTheRunningKernel(Kernel kernel) throws IOException {
        Scenario scenario = play(kernel);
        List<Map<String, Object>> hooks = Scenario.ofType(Json.lines(scenario.file("running.json")), "hook");
        KernelLists.read(scenario.step("peak")).assertEqualTo(hooks, "running kernel");
        assertThat(hooks).allSatisfy(hook -> assertThat(hook).containsEntry("evidence", "baseline"));
        Map<String, Object> program = users(hook(hooks, "vfs_rename", "bpf")).getFirst();
        assertThat(program).containsEntry("program", "renames");
        assertThat(Json.map(program.get("held_by"))).containsEntry("pid", scenario.pid("renames"));
    }

    @GuestTest
    void eachHookHasItsOwnerAndProcess(Kernel kernel) throws IOException {
        Scenario scenario = play(kernel);
        List<Map<String, Object>> hooks = scenario.hooksAt(scenario.step("peak"));
        for (String row : List.of(
                "vfs_mkdir ftrace tracer",
                "vfs_unlink ftrace instance",
                "vfs_link kprobe third",
                "vfs_truncate kprobe entry",
                "vfs_fallocate kprobe retprobe",
                "vfs_mkdir kprobe inner",
                "vfs_rename bpf renames kt_attach",
                "vfs_rename kprobe on-bpf")) {
            assertMade(scenario, hooks, row);
        }
        Map<String, Object> fentry = hook(hooks, "vfs_rename", "bpf");
        assertThat(Json.map(fentry.get("by")))
                .containsEntry("uid", 0L)
                .extractingByKey("exe")
                .asString()
                .endsWith("/kt_attach");
        assertThat(users(fentry).getFirst())
                .containsEntry("program", "renames")
                .containsEntry("program_inferred", false);
        assertThat(users(hook(hooks, "vfs_link", "ftrace")))
                .extracting(user -> Json.map(user.get("by")).get("comm"))
                .containsExactly("tracer", "instance");
    }

    @GuestTest
    void soHaveThoseOfModulesAndLivepatches(Kernel kernel) throws IOException {
        Scenario scenario = play(kernel);
        assumeTrue(scenario.hadModules());
        List<Map<String, Object>> hooks = scenario.hooksAt(scenario.step("peak"));
        assertMade(scenario, hooks, "vfs_mknod ftrace insmod-ops insmod");
        assertMade(scenario, hooks, "version_proc_show livepatch insmod-patch insmod");
        assertMade(scenario, hooks, "version_proc_show kprobe on-patch");
        assertThat(hook(hooks, "vfs_mknod", "ftrace")).containsEntry("owner", "kt_ops");
        assertThat(hook(hooks, "version_proc_show", "kprobe")).containsEntry("on_livepatched", true);
        assertThat(users(hook(hooks, "version_proc_show", "livepatch")))
                .extracting("patch")
                .containsExactly("kt_patch", "kt_patch_next");
        assertThat(Ktrail.json("timeline", scenario.recording(), "--raw"))
                .filteredOn("type", "text_poke")
                .filteredOn("symbol", "version_proc_show")
                .first()
                .extracting("kind")
                .isEqualTo("livepatch");
        assertThat(Ktrail.json("trampolines", scenario.recording(), "--at", Scenario.time(scenario.step("peak"))))
                .extracting("callback", "ops_symbol")
                .contains(tuple("klp_ftrace_handler", null), tuple("kt_ops_callback", "kt_ops"));
        String insmod = "by insmod[" + scenario.pid("insmod-ops") + "]";
        assertThat(scenario.file("live").lines().filter(line -> line.contains(insmod)))
                .as("the module and its hook")
                .hasSize(2);
    }

    @GuestTest
    void functionGraphIsNamedAloneAndBesideTheFunctionTracer(Kernel kernel) throws IOException {
        Scenario scenario = play(kernel);
        List<Map<String, Object>> hooks = scenario.hooksAt(scenario.step("graph"));
        assertMade(scenario, hooks, "vfs_getattr ftrace graph");
        assertThat(hook(hooks, "vfs_getattr", "ftrace"))
                .containsEntry("callback", kernel.isAtLeast("5.16") ? "ftrace_graph_func" : "ftrace_graph_caller");
        assertThat(users(hook(hooks, "vfs_unlink", "ftrace")))
                .extracting("callback", "by.comm")
                .containsExactly(tuple("function_trace_call", "instance"), tuple("trace_graph_entry", "graph"));
    }

    /** The rules expect all but plain ftrace. */
    @GuestTest
    void onlyWhatNoRuleExpectsIsMarkedAndCounted(Kernel kernel) throws IOException {
        Scenario scenario = play(kernel);
        Path graph = scenario.step("graph");
        List<String> makers = Ktrail.json("timeline", scenario.recording(), "--until", Scenario.time(graph)).stream()
                .filter(event ->
                        "added".equals(event.get("user_change")) && Boolean.TRUE.equals(event.get("unexpected")))
                .map(event -> String.valueOf(Json.map(event.get("by")).get("comm")))
                .toList();
        assertThat(makers)
                .filteredOn(comm -> !comm.equals("insmod"))
                .containsExactly("tracer", "tracer", "instance", "instance", "graph", "graph");
        assertThat(scenario.file("live").lines().filter(line -> line.contains("+ ftrace")))
                .allMatch(line -> line.endsWith("UNEXPECTED"))
                .noneMatch(line -> line.contains("kprobe_ftrace_handler") || line.contains("assist"));
        // Those of the instances `early` and `kt`, and the one that function graph has to itself.
        assertThat(new Scrape(200, scenario.file("metrics-at-graph")).series())
                .containsEntry("ktrail_unexpected_hooks", 5.0)
                .containsEntry("ktrail_unexpected_hooks_added_total", (double) makers.size());
    }

    @GuestTest
    void aModuleThatJoinsASharedSiteWithNoPokeIsInferred(Kernel kernel) throws IOException {
        Scenario scenario = play(kernel);
        assumeTrue(scenario.hadModules());
        Map<String, Object> user = users(hook(scenario.hooksAt(scenario.step("silent-ops")), "vfs_link", "ftrace"))
                .getLast();
        assertThat(user).containsEntry("owner", "kt_ops").containsEntry("evidence", "inferred");
        assertThat(Json.map(user.get("by")))
                .containsEntry("pid", scenario.pid("insmod-silent"))
                .containsEntry("inferred", true);
    }

    @GuestTest
    void olderHooksAreTheBaseline(Kernel kernel) throws IOException {
        Scenario scenario = play(kernel);
        assertThat(scenario.hooksAt(scenario.step("baseline")))
                .hasSize(4)
                .allSatisfy(hook -> assertThat(hook)
                        .containsEntry("evidence", "baseline")
                        .containsEntry("since", null)
                        .containsEntry("by", null));
        assertThat(scenario.file("stderr")).contains("4 hooks at the start");
    }

    @GuestTest
    void aBriefHookShowsWithItsInterval(Kernel kernel) throws IOException {
        Scenario scenario = play(kernel);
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

    @GuestTest
    void trampolinesAreThoseOfKallsymsWithTheirSitesCounted(Kernel kernel) throws IOException {
        Scenario scenario = play(kernel);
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
        assertThat(trampolines).extracting("ops_symbol").contains("kprobe_ftrace_ops", "global_ops");
    }

    @GuestTest
    void theLiveOutputIsTheTimelineThatAnUnprivilegedReaderGets(Kernel kernel) throws IOException {
        Scenario scenario = play(kernel);
        String live = scenario.file("live");
        assertThat(scenario.file("missed")).as("missing from %s", live).isEmpty();
        assertThat(scenario.unprivileged("timeline").ok().stdout()).isEqualTo(live);
        assertThat(live)
                .containsPattern("(?m)^\\d\\d:\\d\\d:\\d\\d\\.\\d{3}  \\+ kprobe  vfs_mkdir\\+0x[59]  by inner\\["
                        + scenario.pid("inner") + "]$")
                .containsPattern("- kprobe  vfs_mkdir\\+0x[59]  by inner\\[\\d+] \\(inferred\\)")
                .doesNotContain("unclassified", "unexplained", "gap", "cond_resched", "\033");
    }

    /** @param row function, mechanism, actor and, if that is another, its comm */
    private static void assertMade(Scenario scenario, List<Map<String, Object>> hooks, String row) throws IOException {
        List<String> words = List.of(row.split(" "));
        Map<String, Object> hook = hook(hooks, words.get(0), words.get(1));
        assertThat(hook).as(row).containsEntry("evidence", "observed");
        assertThat(Json.map(hook.get("by")))
                .as(row)
                .containsEntry("pid", scenario.pid(words.get(2)))
                .containsEntry("comm", words.getLast())
                .containsEntry("inferred", false);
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
