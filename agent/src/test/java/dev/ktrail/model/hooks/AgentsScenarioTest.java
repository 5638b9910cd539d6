package dev.ktrail.model.hooks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.InstanceOfAssertFactories.STRING;

import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.Batch;
import dev.ktrail.format.fact.EarlierModel;
import dev.ktrail.model.hooks.state.Hook;
import dev.ktrail.model.timeline.Detail;
import dev.ktrail.model.timeline.Filter;
import dev.ktrail.model.timeline.TimelineEvent;
import dev.ktrail.testing.Json;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Real agents that share sites, as agents.sh ran them: on Linux 7.3 with the kernel's tables, and on 6.12 with only the
 * text lists. The pids are those that the script started, and the programs those that bpftool listed.
 */
class AgentsScenarioTest {
    private static final String TABLES = "agents-tables";
    private static final String LISTS = "agents-lists";
    private static final Map<String, Capture> CAPTURES = new ConcurrentHashMap<>();

    @ParameterizedTest
    @ValueSource(strings = {TABLES, LISTS})
    void eachProgramOnASharedFunctionHasItsOwnMakerAgeAndVerdict(String name) {
        Capture capture = capture(name);
        Map<String, Object> hook = hook(capture, "bpftrace", "vfs_read", "bpf");
        List<Map<String, Object>> users = Json.maps(hook.get("users"));

        assertThat(users)
                .extracting(AgentsScenarioTest::maker)
                .containsExactly(capture.pid("vfsstat"), capture.pid("bpftrace"));
        assertThat(users)
                .extracting(user -> Json.map(user.get("held_by")).get("pid"))
                .containsExactly(capture.pid("vfsstat"), capture.pid("bpftrace"));
        assertSince(users.getFirst(), capture, "start", "vfsstat");
        assertSince(users.getLast(), capture, "vfsstat", "bpftrace");
        assertThat(hook).containsEntry("unexpected", true);
        assertThat(hook(capture, "bpftrace", "vfs_write", "bpf")).containsEntry("unexpected", false);

        String ours = "fentry_vfs_read";
        String theirs = "fentry_vmlinux_vfs_read_1";
        assertThat(events(capture))
                .filteredOn(event -> "vfs_read".equals(event.get("function")) && event.containsKey("user"))
                .map(event -> tuple(
                        event.get("user_change"),
                        Json.map(event.get("user")).get("program"),
                        maker(event),
                        event.get("unexpected")))
                .endsWith(
                        tuple("added", ours, capture.pid("vfsstat"), false),
                        tuple("added", theirs, capture.pid("bpftrace"), true),
                        tuple("removed", ours, capture.pid("vfsstat"), false),
                        tuple("removed", theirs, capture.pid("bpftrace"), true));
    }

    @Test
    void theKprobeThatGoesTakesItsOwnAgeWithIt() {
        Capture capture = capture(TABLES);
        Map<String, Object> removal = removalFromVfsTruncate(capture);

        assertThat(maker(Json.map(removal.get("user")))).isEqualTo(capture.pid("first"));
        assertSince(Json.map(removal.get("user")), capture, "bpftrace", "first-kprobe");
        assertSince(
                only(users(capture, "first-kprobe-gone", "vfs_truncate", "kprobe")),
                capture,
                "first-kprobe",
                "second-kprobe");
    }

    @Test
    void withOnlyTheListsNeitherOfTwoKprobesKeepsItsAge() {
        Capture capture = capture(LISTS);

        assertThat(removalFromVfsTruncate(capture)).containsEntry("duration_ns", null);
        assertThat(only(users(capture, "first-kprobe-gone", "vfs_truncate", "kprobe")))
                .containsEntry("since", null)
                .containsEntry("by", null);
    }

    private static Map<String, Object> removalFromVfsTruncate(Capture capture) {
        return only(events(capture).stream()
                .filter(event ->
                        "vfs_truncate".equals(event.get("function")) && "removed".equals(event.get("user_change")))
                .toList());
    }

    /** The recorder has an entry and a return probe on each of two CPUs. */
    @ParameterizedTest
    @ValueSource(strings = {TABLES, LISTS})
    void aStrangersKprobeDoesNotPassAsTheRecorders(String name) {
        Map<String, Object> hook = hook(capture(name), "start", "vfs_statfs", "kprobe");

        assertThat(Json.maps(hook.get("users")))
                .map(user -> user.get("by") != null
                        && Json.map(user.get("by")).get("own").equals(true))
                .containsExactlyInAnyOrder(true, true, true, true, false);
        assertThat(hook).containsEntry("unexpected", true);
    }

    @Test
    void aRestartKeepsEveryAttachmentsIdMakerAndAge() {
        Capture capture = capture(TABLES);
        Set<String> ended = Set.of("version_proc_show", "vfs_statfs");
        Function<String, List<String>> attachments = step -> hooks(capture, step).stream()
                .filter(hook -> !ended.contains(String.valueOf(hook.get("function")))
                        && !"vfs_getxattr".equals(hook.get("function")))
                .flatMap(hook -> Json.maps(hook.get("users")).stream())
                .map(user ->
                        user.get("id") + " " + user.get("since") + " " + user.get("evidence") + " " + user.get("by"))
                .toList();

        assertThat(attachments.apply("restarted"))
                .hasSizeGreaterThan(30)
                .doesNotHaveDuplicates()
                .isEqualTo(attachments.apply("peak"));
    }

    @ParameterizedTest
    @ValueSource(strings = {TABLES, LISTS})
    void aRuleWithAnExecutableHoldsAcrossARestart(String name) {
        assertThat(hook(capture(name), "restarted", "vfs_write", "bpf")).containsEntry("unexpected", false);
    }

    @ParameterizedTest
    @ValueSource(strings = {TABLES, LISTS})
    void whatChangedWhileNoRecorderRanIsInTheTimeline(String name) {
        assertChangesOfTheGap(events(capture(name)));
    }

    /** The first release stored both baselines, and nothing else that would help. */
    @Test
    void theSameHoldsWhereNothingWasHandedOver() {
        List<Batch> batches = capture(LISTS).tracking(false).batches().stream()
                .filter(batch -> !(batch instanceof Batch.Note note && note.fact() instanceof EarlierModel))
                .toList();

        assertChangesOfTheGap(Json.lines(Replays.timeline(batches, TimeRange.ALL)));
    }

    private static void assertChangesOfTheGap(List<Map<String, Object>> events) {
        assertThat(events)
                .filteredOn(event -> Boolean.TRUE.equals(event.get("during_gap")))
                .allSatisfy(event ->
                        assertThat(event).containsEntry("evidence", "inferred").containsEntry("by", null))
                .map(event -> event.get("type") + " "
                        + Stream.of("function", "module", "patch")
                                .map(event::get)
                                .filter(Objects::nonNull)
                                .findFirst()
                                .orElseThrow())
                .containsExactlyInAnyOrder(
                        "module_loaded dummy",
                        "livepatch_state kt_patch",
                        "hook_removed version_proc_show",
                        "hook_added vfs_getxattr");
    }

    @Test
    void theTablesNameEveryCallbackAndItsModule() {
        Capture capture = capture(TABLES);

        assertThat(only(users(capture, "subops", "vfs_fallocate", "kprobe")))
                .containsEntry("owner", "kt_kprobe")
                .returns(capture.pid("insmod-kprobe"), AgentsScenarioTest::maker);
        assertThat(only(users(capture, "subops", "sched_process_exit", "tracepoint")))
                .containsEntry("owner", "kt_tracepoint")
                .returns(capture.pid("insmod-tracepoint"), AgentsScenarioTest::maker);
        assertThat(users(capture, "start", "vfs_readlink", "ftrace"))
                .extracting("callback")
                .containsExactly("function_trace_call", "function_trace_call");
        assertThat(users(capture, "subops", "vfs_mknod", "ftrace"))
                .extracting("owner")
                .containsExactly("kt_fprobe", "kernel");
    }

    @ParameterizedTest
    @ValueSource(strings = {TABLES, LISTS})
    void eachGraphTracerIsAnAttachment(String name) {
        Capture capture = capture(name);
        String listed = capture.step("subops")
                .lists()
                .enabledFunctions()
                .lines()
                .filter(line -> line.startsWith("vfs_symlink "))
                .findFirst()
                .orElseThrow();
        List<String> subops = Pattern.compile("\\{ent:(\\w+)")
                .matcher(listed)
                .results()
                .map(found -> found.group(1))
                .toList();

        assertThat(users(capture, "subops", "vfs_symlink", "ftrace"))
                .extracting("callback")
                .containsExactlyElementsOf(
                        name.equals(TABLES) || !subops.isEmpty() ? subops : List.of("ftrace_graph_func"));
        assertThat(subops.size()).isEqualTo(name.equals(TABLES) ? 2 : subops.size());
    }

    @Test
    void withOnlyTheListsAKprobesOwnerIsUnknown() {
        assertThat(only(users(capture(LISTS), "subops", "vfs_fallocate", "kprobe")))
                .containsEntry("owner", null);
    }

    @Test
    void everyProgramThatBpftoolListsHasItsRowMakerAndHolder() {
        Capture capture = capture(TABLES);
        Set<Object> listed = Stream.of("peak-link.json", "peak-perf.json")
                .flatMap(file -> Json.maps(Json.parse(capture.files().get(file))).stream())
                .map(entry -> entry.get("prog_id"))
                .collect(Collectors.toSet());
        Map<String, String> rows = new TreeMap<>();
        Set<Object> found = new HashSet<>();
        for (Map<String, Object> hook : hooks(capture, "peak")) {
            for (Map<String, Object> user : Json.maps(hook.get("users"))) {
                String program = String.valueOf(user.get("program"));
                if (user.get("program") != null) {
                    found.add(user.get("program_id"));
                }
                if (user.get("program") != null && !program.startsWith("fentry_")) {
                    assertThat(maker(user)).as(program).isEqualTo(capture.pid(program));
                    assertThat(
                                    user.get("held_by") == null
                                            ? null
                                            : Json.map(user.get("held_by")).get("pid"))
                            .as(program)
                            .isEqualTo(program.equals("left_behind") ? null : capture.pid(program));
                    String place = hook.containsKey("file")
                            ? Path.of((String) hook.get("file")).getFileName().toString()
                            : (String) hook.get("function");
                    rows.merge(
                            program,
                            hook.get("mechanism") + " " + place.replaceFirst("bpf_prog_\\p{XDigit}{16}_", ""),
                            (one, other) -> Stream.of(one, other).sorted().collect(Collectors.joining(", ")));
                }
            }
        }

        assertThat(found).isEqualTo(listed);
        assertThat(rows.entrySet())
                .map(row -> row.getKey() + ": " + row.getValue())
                .containsExactly(
                        "by_link: kprobe vfs_link",
                        "by_perf: kprobe vfs_link",
                        "call: tracepoint sys_enter_chroot",
                        "event: tracepoint sched_process_exit",
                        "guard: bpf bpf_lsm_path_mkdir",
                        "left_behind: bpf vfs_removexattr",
                        "many: bpf vfs_rename, bpf vfs_setxattr",
                        "multi: ftrace vfs_link, ftrace vfs_rename",
                        "on_exit: bpf vfs_rename",
                        "raw: tracepoint sched_process_exit",
                        "replacer: bpf kt_part",
                        "user: uprobe kt_attach",
                        "user_perf: uprobe kt_attach",
                        "users: uprobe kt_attach, uprobe kt_attach");
    }

    @Test
    void aPidFindsAllThatAProcessMadeOrHolds() {
        Capture capture = capture(TABLES);
        Filter.Processes multi =
                new Filter.Processes(Set.of((int) capture.pid("multi")), List.of(), List.of(), List.of());
        Filter filter = new Filter(List.of(), Set.of(), List.of(), List.of(), multi);

        assertThat(Replays.at(capture.batches(), capture.step("peak").wallNs())
                        .state()
                        .hooks())
                .filteredOn(filter::accepts)
                .extracting(Hook::function)
                .containsExactlyInAnyOrder("vfs_link", "vfs_rename");
    }

    @ParameterizedTest
    @ValueSource(strings = {TABLES, LISTS})
    void aPinnedLinkWhoseMakerHasExitedSaysSo(String name) {
        Capture capture = capture(name);
        Map<String, Object> user = only(users(capture, "peak", "vfs_removexattr", "bpf"));

        assertThat(user)
                .containsEntry("pinned", List.of("/sys/fs/bpf/left_behind"))
                .containsEntry("held_by", null);
        assertThat(Json.map(user.get("by")))
                .containsEntry("pid", capture.pid("left_behind"))
                .containsEntry("exited", true);
        assertThat(Replays.table(capture.batches(), capture.step("peak").wallNs()))
                .containsPattern(
                        "vfs_removexattr .*\\(exited\\) +pinned at /sys/fs/bpf/left_behind, and held by no process")
                .contains("vfsstat-libbpf[" + capture.pid("vfsstat") + "] in vfsstat.service")
                .contains("bpftrace[" + capture.pid("bpftrace") + "] in container 0123456789ab");
        assertThat(Json.map(only(users(capture, "peak", "vfs_write", "bpf")).get("by")))
                .containsEntry("unit", "vfsstat.service")
                .containsEntry("container", null)
                .containsEntry("exited", false);
    }

    /** Before it attaches, libbpf tries out one fentry program, which is a hook like any other. */
    @ParameterizedTest
    @ValueSource(strings = {TABLES, LISTS})
    void anAgentsStartIsAFewLinesOfWhatItAttached(String name) {
        Capture capture = capture(name);
        List<TimelineEvent> events = Replays.events(capture.batches(), TimeRange.ALL, false);
        List<String> lines = Replays.lines(events);

        assertThat(lines)
                .filteredOn(line -> line.startsWith("+") && line.contains("[" + capture.pid("vfsstat") + "]"))
                .hasSizeLessThanOrEqualTo(2)
                .last(STRING)
                .startsWith("+ bpf  vfs_read, vfs_write, vfs_fsync and 5 more  by vfsstat-libbpf");
        assertThat(lines).noneMatch(line -> line.matches(". program .*|.*inferred.*inferred.*"));
        assertThat(Replays.table(capture.batches(), capture.step("peak").wallNs()))
                .doesNotContainPattern("inferred.*inferred");
        assertThat(events)
                .filteredOn(event -> event.detail() instanceof Detail.BpfChanged)
                .hasSizeGreaterThan(40)
                .allMatch(TimelineEvent::supporting);
        assertThat(events).extracting(event -> event.at().wallNs()).isSorted();
    }

    private static Capture capture(String name) {
        return CAPTURES.computeIfAbsent(name, Capture::of);
    }

    private static @Nullable Object maker(Map<String, Object> userOrEvent) {
        return userOrEvent.get("by") == null
                ? null
                : Json.map(userOrEvent.get("by")).get("pid");
    }

    private static void assertSince(Map<String, Object> user, Capture capture, String afterStep, String beforeStep) {
        assertThat(Instant.parse((String) user.get("since")))
                .isBetween(
                        Instant.parse(capture.step(afterStep).time()),
                        Instant.parse(capture.step(beforeStep).time()));
    }

    private static List<Map<String, Object>> events(Capture capture) {
        return Json.lines(Replays.timeline(capture.batches(), TimeRange.ALL));
    }

    private static List<Map<String, Object>> hooks(Capture capture, String step) {
        return Scenario.ofType(
                Json.lines(Replays.state(capture.batches(), capture.step(step).wallNs())), "hook");
    }

    private static Map<String, Object> hook(Capture capture, String step, String function, String mechanism) {
        return only(hooks(capture, step).stream()
                .filter(hook -> function.equals(hook.get("function")) && mechanism.equals(hook.get("mechanism")))
                .toList());
    }

    private static List<Map<String, Object>> users(Capture capture, String step, String function, String mechanism) {
        return Json.maps(hook(capture, step, function, mechanism).get("users"));
    }

    private static <T> T only(List<T> items) {
        assertThat(items).hasSize(1);
        return items.getFirst();
    }
}
