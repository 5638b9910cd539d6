package dev.ktrail.model.diff;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.format.Batch;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.HookHolders;
import dev.ktrail.format.fact.HookTables;
import dev.ktrail.format.fact.ProcessIdentity;
import dev.ktrail.model.hooks.Capture;
import dev.ktrail.model.hooks.HooksAt;
import dev.ktrail.model.hooks.MadeUpKernel;
import dev.ktrail.model.hooks.Replays;
import dev.ktrail.model.hooks.state.Hook;
import dev.ktrail.model.hooks.state.HookState;
import dev.ktrail.output.Out;
import dev.ktrail.output.diff.DiffJson;
import dev.ktrail.output.diff.DiffText;
import dev.ktrail.testing.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The captures' expected differences are what agents.sh and scenario.sh do between their steps. */
@Tag("slow")
class KernelDiffTest {
    private static final String TABLES = "agents-tables";
    private static final String LISTS = "agents-lists";
    private static final Map<String, Capture> CAPTURES = new ConcurrentHashMap<>();

    @ParameterizedTest
    @ValueSource(strings = {TABLES, LISTS})
    void aSecondUserOfASiteChangesItsHook(String capture) {
        assertThat(hooks(at(capture, "vfsstat"), at(capture, "bpftrace")))
                .containsExactly("changed bpf vfs_read", "changed bpf vfs_unlink");
        assertThat(hooks(at(capture, "bpftrace"), at(capture, "first-kprobe")))
                .containsExactly("added kprobe vfs_truncate");
        assertThat(hooks(at(capture, "first-kprobe"), at(capture, "second-kprobe")))
                .containsExactly("changed kprobe vfs_truncate");
        assertThat(hooks(at(capture, "first-kprobe"), at(capture, "first-kprobe-gone")))
                .isEmpty();
    }

    @Test
    void modulesAndLivepatchesComeAndGoWithTheirHooks() {
        assertThat(differences(at(TABLES, "first-kprobe-gone"), at(TABLES, "modules")))
                .containsExactly(
                        "added module kt_fprobe",
                        "added module kt_kprobe",
                        "added module kt_tracepoint",
                        "added kprobe vfs_fallocate",
                        "added ftrace vfs_mknod",
                        "added tracepoint sched_process_exit");
        assertThat(differences(at(TABLES, "peak"), at(TABLES, "restarted")))
                .containsExactly(
                        "added module dummy",
                        "removed livepatch kt_patch",
                        "removed livepatch version_proc_show",
                        "added kprobe vfs_getxattr",
                        "changed kprobe vfs_statfs");
    }

    /** Another boot of another release, with other addresses, pids and tags, and with less to go by. */
    @Test
    void twoHostsThatRanTheSameScriptDifferOnlyInWhatItDoesOnOne() {
        for (String step : List.of("start", "bpftrace", "second-kprobe", "modules", "subops")) {
            assertThat(hooks(at(LISTS, step), at(TABLES, step))).as(step).isEmpty();
        }
        assertThat(differences(at(LISTS, "start"), at(TABLES, "start"))).contains("changed kernel");
        assertThat(hooks(at(LISTS, "peak"), at(TABLES, "peak")))
                .containsExactly("changed bpf vfs_rename", "added bpf vfs_setxattr");
        assertThat(omitted(at(TABLES, "modules"), at(LISTS, "modules"), Omission.Reason.NO_TABLES))
                .containsExactly("sched_process_exit");
    }

    @Test
    void aKernelNeverDiffersFromItselfSeenWithLess() {
        List<Batch> lists = Replays.withoutTables(capture(TABLES).batches());
        for (Capture.Step step : capture(TABLES).steps()) {
            HooksAt.Answer seen = Replays.at(capture(TABLES).batches(), step.wallNs());
            HooksAt.Answer listed = Replays.at(lists, step.wallNs());

            assertThat(differences(seen, listed)).as(step.name()).isEmpty();
            assertThat(differences(listed, seen)).as(step.name()).isEmpty();
        }
    }

    @Test
    void aRecordingOfTheFirstReleaseIsNotSaidToLackWhatItCouldNotSee() {
        HooksAt.Answer old = at("scenario-6.12", "baseline");

        assertThat(hooks(at(TABLES, "peak"), old))
                .contains("removed bpf vfs_read")
                .noneMatch(hook -> hook.contains("tracepoint") || hook.contains("uprobe") || hook.contains("kt_part"));
        assertThat(omitted(at(TABLES, "peak"), old, Omission.Reason.NO_LINKS))
                .contains("sched_process_exit", "sys_enter_chroot", "kt_part");
        assertThat(text(old, old)).startsWith("no differences in what could be compared\nnot compared: ");
    }

    @Test
    void aTimeOutsideTheRecordingIsComparedWithNothing() {
        for (long wallNs : new long[] {0, Long.MAX_VALUE / 2}) {
            HooksAt.Answer outside = Replays.at(capture(LISTS).batches(), wallNs);

            assertThat(differences(at(TABLES, "peak"), outside)).isEmpty();
            assertThat(diff(at(TABLES, "peak"), outside).comparedHooks()).isFalse();
            assertThat(text(at(TABLES, "peak"), outside))
                    .startsWith(
                            "not compared: kernel release, modules, livepatches, hooks; in B, the time lies in a gap")
                    .contains("gap in B: not_running");
        }
    }

    @Test
    void nothingIsRemovedDuringAGapOrFromAnUnreadableList() {
        HooksAt.Answer hooked = listed("", "ffffffff81000705  k  vfs_read+0x5\n");
        MadeUpKernel lossy = new MadeUpKernel().lists("", "");
        lossy.fact(new Gap(Gap.Reason.RING_FULL, null, 0, null, null, lossy.nowNs(), null));

        assertThat(hooks(hooked, listed("", ""))).containsExactly("removed kprobe vfs_read");
        assertThat(hooks(hooked, lossy.at(HooksAt.END))).isEmpty();
        assertThat(hooks(hooked, listed("", null))).isEmpty();
        assertThat(omitted(hooked, listed("", null), Omission.Reason.NO_KPROBE_LIST))
                .containsExactly("vfs_read+0x5");
    }

    @Test
    void anAgentsProbesCountOnceButAStrangerBesideThemCounts() {
        HooksAt.Answer small = probed(2, "/opt/1.0/agent");

        assertThat(hooks(small, probed(64, "/opt/1.1/agent (deleted)"))).isEmpty();
        assertThat(hooks(small, probed(2, "/tmp/stranger"))).containsExactly("changed kprobe vfs_read");
        assertThat(hooks(small, probed(1, "/opt/1.0/agent", "/tmp/stranger")))
                .containsExactly("changed kprobe vfs_read");
    }

    @Test
    void aSecondCopyOfAnFentryProgramCounts() {
        HooksAt.Answer once = at(TABLES, "vfsstat");
        HookState state = once.state();
        List<Hook> doubled = new ArrayList<>(state.hooks());
        doubled.addAll(state.hooks().stream()
                .filter(hook -> "vfs_read".equals(hook.function()))
                .toList());
        HookState twice = new HookState(
                doubled, List.of(), List.of(), state.ftrace(), state.sources(), state.modules(), List.of(), List.of());

        assertThat(hooks(once, new HooksAt.Answer(twice, once.gaps(), once.missing(), once.run())))
                .containsExactly("changed bpf vfs_read");
    }

    @Test
    void textFoldsAStorm() {
        String functions =
                IntStream.range(0, 150).mapToObj("f%d (2)\n"::formatted).collect(Collectors.joining());
        HooksAt.Answer storm = new MadeUpKernel(150, false).lists(functions, "").at(HooksAt.END);

        assertThat(text(listed("", ""), storm)).contains("added   ftrace hook  150 functions (--all lists them)");
        assertThat(hooks(listed("", ""), storm)).hasSize(150);
    }

    /** Each executable holds a kprobe on vfs_read for each CPU. */
    private static HooksAt.Answer probed(int cpus, String... executables) {
        List<HookTables.Kprobe> kprobes = new ArrayList<>();
        List<HookHolders.PerfDescriptor> descriptors = new ArrayList<>();
        for (int index = 0; index < cpus * executables.length; index++) {
            long event = 0x1000L + index;
            int pid = 100 * cpus + index / cpus;
            HookTables.Probe probe =
                    new HookTables.Probe(event + 0x1000, MadeUpKernel.address("ftrace_stub"), null, event, 0, null);
            kprobes.add(new HookTables.Kprobe(probe, MadeUpKernel.address("vfs_read") + 5, false, false, false));
            ProcessIdentity holder =
                    new ProcessIdentity(pid, pid, "x", executables[index / cpus], 0L, "/", false, false);
            descriptors.add(new HookHolders.PerfDescriptor(holder, event, index, null));
        }
        return new MadeUpKernel()
                .tables(
                        new HookTables(List.of(), List.of(), kprobes, List.of(), List.of(), List.of()),
                        descriptors.toArray(HookHolders.PerfDescriptor[]::new))
                .at(HooksAt.END);
    }

    private static HooksAt.Answer listed(String functions, String kprobes) {
        return new MadeUpKernel().lists(functions, kprobes).at(HooksAt.END);
    }

    private static Capture capture(String name) {
        return CAPTURES.computeIfAbsent(name, Capture::of);
    }

    private static HooksAt.Answer at(String name, String step) {
        return Replays.at(capture(name).batches(), capture(name).step(step).wallNs());
    }

    private static KernelDiff diff(HooksAt.Answer a, HooksAt.Answer b) {
        return new KernelDiff(new KernelView(KernelView.Side.A, a), new KernelView(KernelView.Side.B, b));
    }

    private static List<String> omitted(HooksAt.Answer a, HooksAt.Answer b, Omission.Reason reason) {
        return diff(a, b).omissions().stream()
                .filter(omission -> omission.reason() == reason)
                .flatMap(omission -> omission.names().stream())
                .toList();
    }

    private static List<String> hooks(HooksAt.Answer a, HooksAt.Answer b) {
        return lines(a, b)
                .filter(line -> line.get("what").equals("hook"))
                .map(KernelDiffTest::summary)
                .toList();
    }

    private static List<String> differences(HooksAt.Answer a, HooksAt.Answer b) {
        return lines(a, b).map(KernelDiffTest::summary).toList();
    }

    private static Stream<Map<String, Object>> lines(HooksAt.Answer a, HooksAt.Answer b) {
        return Json.lines(new String(Out.render(out -> DiffJson.print(out, diff(a, b))), UTF_8)).stream()
                .filter(line -> line.get("type").equals("difference"));
    }

    private static String summary(Map<String, Object> line) {
        List<String> fields = line.get("what").equals("hook")
                ? List.of("change", "mechanism", "function", "file")
                : List.of("change", "what", "module", "patch");
        return fields.stream()
                .map(line::get)
                .filter(Objects::nonNull)
                .map(String::valueOf)
                .collect(Collectors.joining(" "));
    }

    private static String text(HooksAt.Answer a, HooksAt.Answer b) {
        return new String(Out.render(out -> DiffText.print(out, diff(a, b), false)), UTF_8);
    }
}
