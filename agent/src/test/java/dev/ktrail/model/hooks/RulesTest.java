package dev.ktrail.model.hooks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.ktrail.daemon.config.ConfigFile;
import dev.ktrail.decode.Context;
import dev.ktrail.decode.KernelStory;
import dev.ktrail.decode.Runs;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.Batch;
import dev.ktrail.format.fact.HookHolders;
import dev.ktrail.format.fact.HookInventory;
import dev.ktrail.format.fact.HookTables;
import dev.ktrail.format.fact.HostRules;
import dev.ktrail.format.fact.KernelModule;
import dev.ktrail.format.fact.ModuleFiles;
import dev.ktrail.format.fact.ModuleTable;
import dev.ktrail.format.fact.ProcessIdentity;
import dev.ktrail.model.hooks.state.Attachment;
import dev.ktrail.model.hooks.state.Hook;
import dev.ktrail.model.hooks.state.HookCounts;
import dev.ktrail.model.hooks.state.HookState;
import dev.ktrail.model.hooks.state.Livepatch;
import dev.ktrail.model.hooks.state.ModuleState;
import dev.ktrail.model.hooks.state.Sources;
import dev.ktrail.model.hooks.state.UnmetRule;
import dev.ktrail.model.timeline.Detail;
import dev.ktrail.model.timeline.Filter;
import dev.ktrail.model.timeline.TimelineEvent;
import dev.ktrail.output.hooks.RuleText;
import dev.ktrail.output.hooks.Severity;
import dev.ktrail.output.hooks.StartSummary;
import dev.ktrail.symbols.FunctionNames;
import dev.ktrail.symbols.Glob;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What rules say of agents, modules and livepatches as those come and go. */
class RulesTest {
    private static final long READ = MadeUpKernel.address("vfs_read");
    private static final long HEAP = 0xffff888000100000L;
    private static final String CONTAINER = "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef";
    private static final int OUT_OF_TREE = 1 << 12;
    private static final int UNSIGNED = 1 << 13;

    private final MadeUpKernel kernel = new MadeUpKernel();
    private final KernelStory story = new KernelStory().start();

    @TempDir
    private Path folder;

    @Test
    void anAgentThatIsOlderThanTheRecorderIsKnownByItsHolderUntilItsHookIsGone() throws IOException {
        kernel.fact(rules("expected_hooks: [{unit: agent, exe: /bin/agent, uid: 0}]"));
        kernel.tables(kprobes(1, 2), held(1, "agent", "/system.slice/agent.service"), held(2, "agent", "/user.slice"));
        assertThat(uncovered()).containsExactly("/user.slice");

        // The kernel takes a while to remove what an exiting process held.
        kernel.after(1000).tables(kprobes(1));
        assertThat(kernel.hooks()).singleElement().returns(false, Hook::unexpected);
    }

    @Test
    void oneProcessMustMeetAllTerms() throws IOException {
        kernel.fact(rules("expected_hooks: [{unit: agent, exe: /bin/other}]"));
        kernel.tables(kprobes(1), held(1, "agent", "/agent.service"), held(1, "other", "/other.service"));
        assertThat(kernel.hooks()).allMatch(Hook::unexpected);
    }

    @Test
    void anUpgradedExecutableIsStillTheAgents() throws IOException {
        kernel.fact(rules("expected_hooks: [{exe: /bin/agent}]")).tables(kprobes(1), held(1, "agent (deleted)", "/"));
        assertThat(kernel.hooks()).singleElement().returns(false, Hook::unexpected);

        Filter.Processes byExe = new Filter.Processes(Set.of(), List.of(), List.of(Glob.of("/bin/agent")), List.of());
        assertThat(kernel.hooks()).allMatch(new Filter(List.of(), Set.of(), List.of(), List.of(), byExe)::accepts);
    }

    @ParameterizedTest
    @CsvSource({
        "/system.slice/agent.service, unit: agent.service",
        "/system.slice/_io.service, unit: io.service",
        "/system.slice/cron.service, exe: /bin/agent",
        "/system.slice/rke2.service/pod.slice:cri-containerd:" + CONTAINER + ", exe: /bin/agent",
        "/machine.slice/systemd-nspawn@agent.service/payload, unit: systemd-nspawn@agent.service",
        "/system.slice/run-u17.service, exe: /bin/agent",
        "/user.slice/user@0.service, exe: /bin/agent",
        "/user.slice/session-3.scope, exe: /bin/agent",
        "/, exe: /bin/agent"
    })
    void anAgentIsDraftedAsOneRuleThatOutlastsItsRestart(String cgroup, String term) {
        kernel.tables(kprobes(1, 2), held(1, "agent", cgroup), held(2, "agent", cgroup));
        assertThat(draft()).containsExactly("{" + term + ", mechanism: [bpf, ftrace, kprobe, ...]}");
    }

    @Test
    void aTracefsEventIsDraftedByItsName() throws IOException {
        HookTables.Kprobe ours = kprobe(1, 77);
        kernel.tables(tables(List.of(ours)));
        assertThat(draft()).containsExactly("{event: event1, mechanism: kprobe, function: vfs_read, owner: kernel}");

        kernel.fact(rules("expected_hooks: [" + draft().getFirst() + "]"))
                .after(1000)
                .tables(tables(List.of(ours, kprobe(2, 78))));
        assertThat(kernel.hooks())
                .flatMap(Hook::uncovered)
                .map(Attachment::event)
                .containsExactly("event2");
    }

    @Test
    void aDraftHasTracepointsAndUprobesJudgedWhereverTheyCanBeSeen() {
        Sources tables = kernel.tables(kprobes(1), held(1, "agent", "/"))
                .at(HooksAt.END)
                .state()
                .sources();
        List<RuleDraft.Proposal> agent = RuleDraft.ofHooks(kernel.hooks(), _ -> true, tables);

        assertThat(RuleDraft.judgingAll(List.of(), tables))
                .map(proposal -> proposal.rule().globs("mechanism"))
                .containsExactly(List.of("tracepoint", "uprobe"));
        assertThat(RuleDraft.judgingAll(agent, tables)).isEqualTo(agent);
        assertThat(RuleDraft.judgingAll(List.of(), Sources.NONE)).isEmpty();
    }

    @Test
    void aPatchOfAModuleThatIsNotLoadedIsNoWarningAtTheStart() {
        assertThat(Stream.of("xfs", "vmlinux").map(object -> {
                    List<Severity> told = new ArrayList<>();
                    HookInventory.PatchedFunction function = new HookInventory.PatchedFunction(object, "f", 1);
                    MadeUpKernel patched = new MadeUpKernel()
                            .patches(new HookInventory.Livepatch("fix", true, false, null, List.of(function)));
                    StartSummary.tell(patched.at(HooksAt.END).state(), (severity, _) -> told.add(severity));
                    return told.getLast();
                }))
                .containsExactly(Severity.INFO, Severity.WARNING);
    }

    @Test
    void aRequiredRuleIsToldWhenItIsLostAndWhenItIsMetAgain() throws IOException {
        kernel.fact(rules("expected_hooks: [{exe: /bin/agent, required: true}, {exe: /bin/idle}]"));
        kernel.tables(kprobes(1, 2), held(1, "agent", "/"), held(2, "agent", "/"));
        kernel.after(1000).tables(kprobes(2), held(2, "agent", "/")).after(2000);
        assertThat(counts(kernel.batches()).missingHooks()).isZero();
        kernel.tables(kprobes(3), held(3, "stranger", "/")).after(2000);
        assertThat(counts(kernel.batches()).missingHooks()).isOne();
        kernel.tables(kprobes(3, 4), held(3, "stranger", "/"), held(4, "agent", "/"));

        assertThat(counts(kernel.batches()).missingHooks()).isZero();
        assertThat(kernel.lines())
                .filteredOn(line -> line.contains("required"))
                .map(line -> line.replaceAll("\\[\\d+]", ""))
                .containsExactly(
                        "! required  {exe: /bin/agent, required: true} is missing  by agent (inferred)",
                        "~ required  {exe: /bin/agent, required: true} is met again  inferred");
        assertThat(kernel.at(HooksAt.END).state().unmetHookRules())
                .map(UnmetRule::number)
                .containsExactly(2);
    }

    @Test
    void aRuleThatIsDroppedIsNotMetAgain() throws IOException {
        kernel.fact(rules("expected_hooks: [{owner: guard, required: true}]")).tables(kprobes());
        kernel.after(1000).fact(rules("expected_hooks: []")).after(1000);
        assertThat(kernel.lines()).containsExactly("! required  {owner: guard, required: true} is missing");
    }

    @Test
    void whatCouldNotBeReadIsNotMissing() throws IOException {
        HostRules rules = rules("expected_hooks: [{owner: guard, required: true}]");
        String unowned = Long.toHexString(READ + 9) + "  k  vfs_read+0x9    \n";
        assertThat(Stream.of(
                        new MadeUpKernel().fact(rules).lists("", null),
                        new MadeUpKernel().fact(rules).lists("", unowned),
                        new MadeUpKernel().fact(rules).lists("", "")))
                .map(made -> counts(made.batches()).missingHooks())
                .containsExactly(null, null, 1);
    }

    @Test
    void aLoadingWaitsForItsFileAndIsJudgedWithIt() throws IOException {
        watchModules("[{in_tree: true}, {signer: Acme*}]");
        load(1000, "good", 1, "O", "Acme Ltd");
        load(2000, "forged", 2, "OE", "Acme Ltd");

        assertThat(moduleLines())
                .containsExactly(
                        "+ module  good  by ?[7]  out-of-tree  signed by Acme Ltd  /lib/good.ko",
                        "+ module  forged  by ?[7]  out-of-tree  unsigned  /lib/forged.ko  UNEXPECTED",
                        "- module  good  inferred");
        assertThat(counts(story.batches()).unexpectedModules()).isOne();
        assertThat(Replays.json(Replays.events(story.batches(), TimeRange.ALL)))
                .contains("\"taint\":\"O\",\"build_id\":\"ab01\",\"signer\":\"Acme Ltd\",\"file\":\"/lib/good.ko\"");
    }

    @Test
    void aModuleThatIsGoneBeforeItIsReadIsJudgedByItsTracepointAlone() throws IOException {
        watchModules("[{signer: Acme*}]");
        story.at(1000).moduleLoad("brief", OUT_OF_TREE | UNSIGNED).at(1001).moduleFree("brief");
        story.at(1002).moduleLoad("signed", 0).at(1003).moduleFree("signed");

        assertThat(Replays.events(story.batches(), TimeRange.ALL))
                .map(TimelineEvent::detail)
                .filteredOn(Detail.ModuleLoaded.class::isInstance)
                .map(detail -> ((Detail.ModuleLoaded) detail).module())
                .extracting(ModuleState::taint, ModuleState::unexpected)
                .containsExactly(tuple("OE", true), tuple("", null));
        assertThat(counts(story.batches()).unexpectedModules()).isZero();
    }

    @Test
    void aHiddenModuleNeitherPassesForInTreeNorGetsARule() throws IOException {
        watchModules("[{in_tree: true}]");
        story.at(1000)
                .fact(new ModuleTable(
                        story.since(990),
                        List.of(new KernelModule(
                                "ghost",
                                0xffffffffc0010000L,
                                4096,
                                KernelModule.HIDDEN,
                                "",
                                1,
                                null,
                                KernelStory.text(""),
                                null))));

        List<ModuleState> modules = model(story.batches()).state().modules();
        assertThat(modules)
                .extracting(ModuleState::name, ModuleState::unexpected)
                .containsExactly(tuple("ghost", null));
        assertThat(RuleDraft.ofModules(modules))
                .map(proposal -> RuleText.brief(proposal.rule()))
                .containsExactly("{in_tree: true}");
    }

    @Test
    void aPatchIsReplacedByANewerOneThatHasItsFunctionsOrSaysSo() {
        kernel.patches(patch("one", null, "f"))
                .patches(patch("one", null, "f"), patch("two", null, "f", "g"))
                .patches(patch("two", null, "f", "g"));
        assertThat(successors()).containsExactly("two", null);
        kernel.patches(patch("three", true, "h"));
        assertThat(successors()).containsExactly("three", "three", null);
        assertThat(kernel.lines()).contains("~ patch  one replaced by two  f").noneMatch(line -> line.startsWith("!"));
        kernel.patches();
        assertThat(successors()).containsOnlyNulls();
    }

    @Test
    void aPatchIsLostIfOnlyAnOlderOrAnUnrelatedOneStays() {
        kernel.patches(patch("old", true, "f", "g")).patches(patch("old", true, "f", "g"), patch("new", false, "f"));
        kernel.patches(patch("old", true, "f", "g"), patch("other", false, "h"));
        assertThat(successors()).hasSize(3).containsOnlyNulls();
        assertThat(kernel.lines()).contains("! patch  new disabled  f");
    }

    @Test
    void aFunctionThatTheKernelLacksIsNamedWithItsNeighbours() throws IOException {
        HostRules rules = rules("expected_hooks: [{function: [vfs_raed, 'vfs_*', sched_switch, 'nosuch*']}]");
        assertThat(RuleTypos.of(rules, model(kernel.batches()).context().kernelSymbols()::functionNames))
                .satisfiesExactly(
                        typo -> assertThat(typo)
                                .contains("unknown function 'vfs_raed'")
                                .endsWith("Did you mean vfs_read?"),
                        typo -> assertThat(typo).contains("'nosuch*'"));
        assertThat(RuleTypos.of(rules, () -> new FunctionNames(List.of()))).isEmpty();
    }

    private HostRules rules(String yaml) throws IOException {
        return ConfigFile.read(Files.writeString(folder.resolve("ktrail.yaml"), yaml))
                .rules();
    }

    private List<String> draft() {
        HookState state = kernel.at(HooksAt.END).state();
        return RuleDraft.ofHooks(state.hooks(), _ -> true, state.sources()).stream()
                .map(proposal -> RuleText.brief(proposal.rule()))
                .toList();
    }

    private List<String> uncovered() {
        return kernel.hooks().stream()
                .flatMap(hook -> hook.uncovered().stream())
                .map(one -> one.holder().cgroup())
                .toList();
    }

    private List<String> successors() {
        return kernel.at(HooksAt.END).state().livepatches().stream()
                .map(Livepatch::replacedBy)
                .toList();
    }

    private void watchModules(String rules) throws IOException {
        story.fact(rules("expected_modules: " + rules))
                .fact(new ModuleTable(story.since(0), List.of()))
                .fact(new ModuleFiles(List.of()));
    }

    private void load(long millis, String name, int loading, String taints, String signer) {
        story.at(millis)
                .moduleLoad(name, taints.contains("E") ? OUT_OF_TREE | UNSIGNED : OUT_OF_TREE)
                .at(millis + 50);
        KernelModule module = new KernelModule(
                name,
                0xffffffffc0000000L + loading * 0x10000L,
                4096,
                "Live",
                taints,
                loading,
                (long) loading,
                KernelStory.text(""),
                null);
        story.fact(new ModuleTable(story.since(millis + 10), List.of(module))).at(millis + 500);
        story.fact(new ModuleFiles(
                List.of(new ModuleFiles.Entry(name, loading, "ab0" + loading, true, "/lib/" + name + ".ko", signer))));
    }

    private List<String> moduleLines() {
        return Replays.lines(Replays.events(story.batches(), TimeRange.ALL));
    }

    private static KernelModel model(List<Batch> batches) {
        KernelModel model = new KernelModel(new Context());
        Runs.decode(model.context(), model, batches);
        return model;
    }

    private static HookCounts counts(List<Batch> batches) {
        return model(batches).counts();
    }

    private static HookInventory.Livepatch patch(String name, Boolean replace, String... functions) {
        return new HookInventory.Livepatch(
                name,
                true,
                false,
                replace,
                Stream.of(functions)
                        .map(function -> new HookInventory.PatchedFunction("vmlinux", function, 1))
                        .toList());
    }

    private static HookTables kprobes(int... numbers) {
        return tables(
                IntStream.of(numbers).mapToObj(number -> kprobe(number, 0)).toList());
    }

    private static HookTables tables(List<HookTables.Kprobe> kprobes) {
        return new HookTables(List.of(), List.of(), kprobes, List.of(), List.of(), List.of());
    }

    private static HookTables.Kprobe kprobe(int number, long stamp) {
        long object = HEAP + number * 0x1000L;
        return new HookTables.Kprobe(
                new HookTables.Probe(
                        object,
                        MadeUpKernel.address("function_trace_call"),
                        "event" + number,
                        object + 0x800,
                        stamp,
                        null),
                READ + 9,
                false,
                false,
                false);
    }

    private static HookHolders.PerfDescriptor held(int number, String program, String cgroup) {
        int pid = 200 + Math.floorMod(Objects.hash(program, cgroup), 10_000);
        return new HookHolders.PerfDescriptor(
                new ProcessIdentity(pid, pid, program, "/bin/" + program, 0L, cgroup, false, false),
                HEAP + number * 0x1000L + 0x800,
                number,
                null);
    }
}
