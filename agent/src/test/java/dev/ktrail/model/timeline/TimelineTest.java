package dev.ktrail.model.timeline;

import static dev.ktrail.model.hooks.MadeUpKernel.TRAMPOLINES;
import static dev.ktrail.model.hooks.MadeUpKernel.address;
import static dev.ktrail.model.hooks.MadeUpKernel.numbered;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.daemon.config.ConfigFile;
import dev.ktrail.decode.Context;
import dev.ktrail.decode.Decoder;
import dev.ktrail.format.Batch;
import dev.ktrail.format.fact.ExpectedHooks;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.model.hooks.KernelModel;
import dev.ktrail.model.hooks.MadeUpKernel;
import dev.ktrail.model.hooks.Replays;
import dev.ktrail.model.hooks.RuleDraft;
import dev.ktrail.model.hooks.evidence.PokeKind;
import dev.ktrail.model.hooks.state.Change;
import dev.ktrail.model.hooks.state.Hook;
import dev.ktrail.model.hooks.state.Mechanism;
import dev.ktrail.model.hooks.state.Sources;
import dev.ktrail.output.Out;
import dev.ktrail.output.OutputFormat;
import dev.ktrail.output.hooks.RulesOutput;
import dev.ktrail.output.hooks.TimelinePrinter;
import dev.ktrail.symbols.Glob;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TimelineTest {
    private static final long READ = address("vfs_read");
    private static final long WRITE = address("vfs_write");

    private final MadeUpKernel kernel = new MadeUpKernel(20_000, false).lists("", "");

    private void storm(int functions, long from, long to) {
        for (int index = 0; index < functions; index++) {
            kernel.site(numbered(index), from, to).after(index % 256 == 255 ? 400 : 0);
        }
    }

    private void tracepoint(String name, long site) {
        kernel.poke(address("__SCT__tp_func_" + name), "e900000000", "e910000000")
                .poke(site, "6690", "eb10");
    }

    /** Feeds the batches so far and a mark, as a recorder does. */
    private TimelineTotals summary(Decoder decoder, Timeline timeline) {
        kernel.batches().forEach(decoder::accept);
        kernel.batches().clear();
        decoder.accept(new Batch.Mark(kernel.nowNs()));
        return Objects.requireNonNull(timeline.summary());
    }

    @Test
    void aStormIsOneLineEachWayEvenWithNoPauseBetween() {
        kernel.trampoline(TRAMPOLINES, "function_trace_call", false);
        storm(1000, 0, TRAMPOLINES);
        assertThat(kernel.hooks()).hasSize(1000);
        storm(1000, TRAMPOLINES, 0);
        assertThat(kernel.lines())
                .containsExactly(
                        "+ storm  ftrace on 1000 functions  by sh[100]  -> function_trace_call  took 1.20s",
                        "- storm  ftrace on 1000 functions  by sh[100]  -> function_trace_call  took 1.20s");
    }

    @Test
    void anActionOnAFewFunctionsIsOneLineOfThoseThatAreAskedFor() {
        kernel.trampoline(TRAMPOLINES, "function_trace_call", false);
        storm(100, 0, TRAMPOLINES);
        Filter filter = new Filter(
                List.of(Glob.of("f[34]7")),
                Set.of(),
                List.of(),
                List.of(),
                new Filter.Processes(Set.of(), List.of(Glob.of("s?")), List.of(), List.of()));

        assertThat(kernel.lines())
                .containsExactly("+ ftrace  f0, f1, f2 and 97 more  by sh[100]  -> function_trace_call");
        assertThat(kernel.events()).filteredOn(event -> !event.supporting()).hasSize(100);
        assertThat(Replays.lines(kernel.events().stream()
                        .filter(filter::accepts)
                        .map(event -> event.showing(filter::accepts))
                        .toList()))
                .containsExactly("+ ftrace  f37, f47  by sh[100]  -> function_trace_call");
    }

    @Test
    void aHookThatFlapsIsNoStorm() {
        for (int round = 0; round < 300; round++) {
            kernel.poke(READ + 5, "41", "cc").poke(READ + 5, "cc", "41");
        }
        assertThat(kernel.events()).hasSize(600).extracting(TimelineEvent::id).doesNotHaveDuplicates();
    }

    @Test
    void stormsLeaveNothingBehind() {
        KernelModel model = new KernelModel(new Context());
        Timeline timeline = new Timeline(model, _ -> {});
        Decoder decoder = new Decoder(model.context(), model);
        kernel.trampoline(TRAMPOLINES, "function_trace_call", false)
                .site(READ, 0, TRAMPOLINES)
                .site(READ, TRAMPOLINES, 0);
        summary(decoder, timeline);
        long before = usedHeap();

        storm(20_000, 0, TRAMPOLINES);
        kernel.after(20_000);
        assertThat(summary(decoder, timeline).state().hooks()).containsEntry(Mechanism.FTRACE, 20_000);
        long during = usedHeap();
        storm(20_000, TRAMPOLINES, 0);
        kernel.after(100).lists("", "").after(5000);

        assertThat(summary(decoder, timeline).state().hooks()).containsEntry(Mechanism.FTRACE, 0);
        // The rebuilt text keeps each poked word; the hooks themselves must go.
        assertThat(usedHeap() - before).isLessThan((during - before) / 3);
        decoder.finish();
    }

    /** The serial collector leaves dead space in place on three collections of four. */
    private static long usedHeap() {
        long least = Long.MAX_VALUE;
        for (int round = 0; round < 4; round++) {
            System.gc();
            least = Math.min(
                    least,
                    Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory());
        }
        return least;
    }

    @Test
    void tracingsOwnSwitchesFoldIntoTheHookButAnotherTracepointDoesNot() {
        tracepoint("sched_switch", WRITE + 0x20);
        kernel.after(400).poke(READ + 5, "41", "cc").after(1000);
        tracepoint("kfree", WRITE + 0x30);
        kernel.poke(WRITE + 5, "41", "cc");
        assertThat(kernel.lines())
                .containsExactly(
                        "+ kprobe  vfs_read+0x5  by sh[100]",
                        "~ switch  tracepoint kfree on  by sh[100]  2 pokes",
                        "+ kprobe  vfs_write+0x5  by sh[100]");
        assertThat(kernel.events()).extracting(TimelineEvent::supporting).containsExactly(true, false, false, false);
    }

    @Test
    void filtersCombineAndKeepGapsAndStormsThatMatch() {
        kernel.poke(READ + 5, "41", "cc").as(200, "tracer").trampoline(TRAMPOLINES, "function_trace_call", false);
        storm(500, 0, TRAMPOLINES);
        kernel.fact(new Gap(Gap.Reason.CPU_OFFLINE, null, 1, null, null, kernel.nowNs(), null));

        assertThat(types("f499", Set.of(), "*", Set.of())).containsExactly("storm", "gap");
        assertThat(types("f500", Set.of(), "*", Set.of())).containsExactly("gap");
        assertThat(types("*", Set.of(Mechanism.KPROBE), "kernel", Set.of(100))).containsExactly("hook_added", "gap");
        assertThat(types("*", Set.of(Mechanism.KPROBE), "kernel", Set.of(200))).containsExactly("gap");
        assertThat(types("*", Set.of(), "other", Set.of())).containsExactly("gap");
    }

    private List<String> types(String function, Set<Mechanism> mechanisms, String owner, Set<Integer> pids) {
        Filter filter = new Filter(
                List.of(Glob.of(function)),
                mechanisms,
                List.of(Glob.of(owner)),
                List.of(),
                new Filter.Processes(pids, List.of(), List.of(), List.of()));
        return kernel.events().stream()
                .filter(filter::accepts)
                .map(event -> event.detail().type())
                .toList();
    }

    @Test
    void onlyOurOwnEscapesReachATerminal() {
        kernel.as(666, "\033[2J\n\u202e").poke(READ + 5, "41", "cc");
        assertThat(kernel.lines()).containsExactly("+ kprobe  vfs_read+0x5  by \\x1b[2J\\x0a\\u202e[666]");
        byte[] coloured =
                Out.render(out -> kernel.events().forEach(new TimelinePrinter(out, OutputFormat.TEXT, true, false)));
        assertThat(new String(coloured, UTF_8))
                .contains("\033[32m+ kprobe\033[0m")
                .doesNotContain("\033[2J");
    }

    @Test
    void hooksThatNoRuleCoversAreMarkedAndCounted() {
        KernelModel model = new KernelModel(new Context());
        Timeline timeline = new Timeline(model, _ -> {});
        Decoder decoder = new Decoder(model.context(), model);
        kernel.fact(new ExpectedHooks(List.of(new ExpectedHooks.Rule("vfs_*", "kprobe", null, "/bin/agent"))));
        kernel.as(200, "agent").poke(READ + 5, "41", "cc").poke(numbered(0) + 5, "41", "cc");
        kernel.as(300, "ktrail").poke(numbered(1) + 5, "41", "cc");
        kernel.as(100, "sh")
                .poke(WRITE + 5, "41", "cc")
                .poke(WRITE + 5, "cc", "41")
                .lists("", null)
                .after(400);

        assertThat(kernel.lines())
                .startsWith(
                        "+ kprobe  vfs_read+0x5  by agent[200]",
                        "+ kprobe  f0+0x5  by agent[200]  UNEXPECTED",
                        "+ kprobe  f1+0x5  by ktrail[300] (own)",
                        "+ kprobe  vfs_write+0x5  by sh[100]  UNEXPECTED");
        TimelineTotals summary = summary(decoder, timeline);
        assertThat(summary.state().unexpectedHooks()).isEqualTo(1);
        assertThat(summary.unexpectedAttachments()).isEqualTo(2);
        assertThat(summary.pokes()).containsEntry(PokeKind.KPROBE_INT3, 5L);
        assertThat(summary.changes().get(Mechanism.KPROBE))
                .containsEntry(Change.ADDED, 4L)
                .containsEntry(Change.REMOVED, 1L);

        kernel.fact(new ExpectedHooks(null)).after(400);
        assertThat(summary(decoder, timeline).state().unexpectedHooks()).isNull();
    }

    @Test
    void todaysHooksAsRulesExpectThemAndNoOther(@TempDir Path folder) throws IOException {
        String odd =
                "odd[1]*\"name (1)      \ttramp: 0xffffffffc0000000 (hook+0x0/0x10 [agent]) ->hook+0x0/0x10 [agent]\n";
        kernel.lists(odd, null).as(200, "a\nb").poke(READ + 5, "41", "cc");
        Path file = Files.write(
                folder.resolve("ktrail.yaml"),
                Out.render(out -> RulesOutput.yaml(
                        out, "expected_hooks", RuleDraft.ofHooks(kernel.hooks(), _ -> true, Sources.NONE))));

        kernel.fact(ConfigFile.read(file).rules()).poke(WRITE + 5, "41", "cc");

        assertThat(kernel.hooks())
                .hasSize(3)
                .filteredOn("unexpected", true)
                .extracting(Hook::function)
                .containsExactly("vfs_write");
    }
}
