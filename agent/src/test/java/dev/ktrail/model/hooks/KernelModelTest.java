package dev.ktrail.model.hooks;

import static dev.ktrail.model.hooks.MadeUpKernel.MILLISECOND;
import static dev.ktrail.model.hooks.MadeUpKernel.TRAMPOLINES;
import static dev.ktrail.model.hooks.MadeUpKernel.address;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.RunEnded;
import dev.ktrail.format.perf.Ksymbol;
import dev.ktrail.format.perf.RecordBytes;
import dev.ktrail.model.hooks.state.Actor;
import dev.ktrail.model.hooks.state.Evidence;
import dev.ktrail.model.hooks.state.Hook;
import dev.ktrail.model.hooks.state.Mechanism;
import dev.ktrail.model.hooks.state.Trampoline;
import org.junit.jupiter.api.Test;

/** Races, gaps and missing sources, which the guests do not produce on demand. */
class KernelModelTest {
    private static final long READ = address("vfs_read");
    private static final long WRITE = address("vfs_write");
    private static final long TRACER = TRAMPOLINES;
    private static final long KPROBES = TRAMPOLINES + 0x2000;
    private static final long REGS_CALLER = address("ftrace_regs_caller");
    private static final String TRACED =
            " (1)      \ttramp: 0xffffffffc0000000 (function_trace_call+0x0/0x120) ->function_trace_call+0x0/0x120\n";
    private static final String SHARED_BY_TWO = " (2) R     ->arch_ftrace_ops_list_func+0x0/0x1d0\n";

    private final MadeUpKernel kernel = new MadeUpKernel();

    private MadeUpKernel tracingRead() {
        return kernel.lists("", "")
                .trampoline(TRACER, "function_trace_call", false)
                .site(READ, 0, TRACER);
    }

    private static String kprobe(long address, String place, String flags) {
        return Long.toHexString(address) + "  k  " + place + "    " + flags + "\n";
    }

    @Test
    void readsATrampolineFromItsInstructions() {
        assertThat(tracingRead().at(HooksAt.END).state().trampolines())
                .extracting("callback", "ops", "length", "sites", "savesRegisters")
                .containsExactly(tuple("function_trace_call", 0xffff888000001000L, 32L, 1, false));
    }

    @Test
    void aTrampolineWithNoSiteIsIdle() {
        assertThat(tracingRead().site(READ, TRACER, 0).at(HooksAt.END).state().trampolines())
                .singleElement()
                .returns(false, Trampoline::active);
    }

    @Test
    void aNewCallbackChangesTheHookButNotItsPast() {
        long before = tracingRead().after(500).nowNs();
        kernel.after(1).site(TRACER + 13, address("function_trace_call"), address("function_stack_trace_call"));
        assertThat(kernel.lines())
                .last()
                .isEqualTo("~ ftrace  vfs_read  by sh[100]  -> function_stack_trace_call  now 1 attachment");
        assertThat(kernel.at(before).state().hooks()).singleElement().returns("function_trace_call", Hook::callback);
    }

    @Test
    void aListThatRacedWithAPokeNeitherForetellsNorUndoesIt() {
        tracingRead().after(500).lists("vfs_write" + TRACED + "vfs_read" + TRACED, "", 50);
        kernel.after(10).site(WRITE, 0, TRACER).site(READ, TRACER, 0);
        assertThat(kernel.lines()).hasSize(3).noneMatch(line -> line.contains("inferred"));
        assertThat(kernel.hooks())
                .extracting(Hook::function, Hook::evidence)
                .containsExactly(tuple("vfs_write", Evidence.OBSERVED));
    }

    @Test
    void aPokeThatRacedWithTheBaselineOverrulesIt() {
        kernel.lists("vfs_read" + TRACED, "", 50).after(10).site(READ, 0, TRACER);
        assertThat(kernel.hooks())
                .extracting(hook -> hook.attachments().size(), Hook::evidence)
                .containsExactly(tuple(1, Evidence.OBSERVED));
    }

    @Test
    void aKprobeThatIsListedAsDisabledAwaitsItsKworker() {
        kernel.lists("", "").poke(READ + 5, "41", "cc").after(500);
        kernel.lists("", kprobe(READ + 5, "vfs_read+0x5", "[DISABLED]")).after(199);
        kernel.as(7, "kworker/0:1").poke(READ + 5, "cc", "41");
        assertThat(kernel.lines())
                .containsExactly(
                        "+ kprobe  vfs_read+0x5  by sh[100]",
                        "- kprobe  vfs_read+0x5  by sh[100] (inferred)  after 700ms");
    }

    @Test
    void aKworkerIsNeverTakenForTheOwnerOfAnOlderKprobe() {
        kernel.lists("", kprobe(READ + 5, "vfs_read+0x5", ""))
                .as(7, "kworker/0:1")
                .poke(READ + 5, "cc", "41");
        assertThat(kernel.lines()).containsExactly("- kprobe  vfs_read+0x5  finished by kworker/0:1[7]");
    }

    @Test
    void theListsSayWhoJoinedASharedSite() {
        long joined = tracingRead()
                .after(5000)
                .as(200, "perf")
                .site(READ, TRACER, REGS_CALLER)
                .nowNs();
        kernel.after(100).lists("vfs_read" + SHARED_BY_TWO, kprobe(READ, "vfs_read+0x0", "[FTRACE]"));
        assertThat(kernel.lines())
                .hasSize(2)
                .last()
                .isEqualTo("+ kprobe  vfs_read  by perf[200]  site shared by 2, with ftrace");
        assertThat(kernel.at(joined).state().hooks())
                .extracting(Hook::mechanism)
                .containsExactly(Mechanism.FTRACE, Mechanism.KPROBE);
    }

    @Test
    void aLateCorrectionIsAChangeOfItsOwn() {
        tracingRead().after(5000).as(200, "perf").site(READ, TRACER, REGS_CALLER);
        kernel.after(20_000).lists("vfs_read" + SHARED_BY_TWO, kprobe(READ, "vfs_read+0x0", "[FTRACE]"));
        assertThat(kernel.lines().stream().map(line -> line.substring(0, 8)))
                .containsExactly("+ ftrace", "+ ftrace", "- ftrace", "+ kprobe");
        assertThat(kernel.hooks().getLast().by()).isNotNull().returns("perf", Actor::comm);
    }

    @Test
    void aBriefKprobeOnASharedSiteIsToldByTheTrampolineAtWork() {
        tracingRead()
                .trampoline(KPROBES, "kprobe_ftrace_handler", true)
                .site(WRITE, 0, KPROBES)
                .after(5000);
        kernel.as(200, "perf").site(READ, TRACER, REGS_CALLER).after(20).site(READ, REGS_CALLER, TRACER);
        assertThat(kernel.lines())
                .endsWith(
                        "+ kprobe  vfs_read  by perf[200]  site shared by 2, with ftrace",
                        "- kprobe  vfs_read  by perf[200]  after 20.0ms");
    }

    @Test
    void swappingABpfTrampolineIsOneChange() {
        long first = TRAMPOLINES + 0x4000;
        long second = first + 0x180;
        kernel.lists("", "").record(RecordBytes.ksymbol(first, 4096, Ksymbol.KIND_BPF, false, "bpf_trampoline_7"));
        kernel.site(READ, 0, first).after(5000);
        kernel.record(RecordBytes.ksymbol(second, 4096, Ksymbol.KIND_BPF, false, "bpf_trampoline_7"));
        kernel.trampoline(TRACER, "ftrace_stub", false)
                .site(READ, first, REGS_CALLER)
                .site(READ, REGS_CALLER, second);
        assertThat(kernel.lines())
                .containsExactly("+ bpf  vfs_read  by sh[100]", "~ bpf  vfs_read  by sh[100]  now 1 attachment");
        assertThat(kernel.hooks()).singleElement().returns(second, Hook::trampoline);
    }

    @Test
    void whatChangedInAGapIsInferredAndTheGapQualifiesAnswersUntilThen() {
        long from = tracingRead().after(500).nowNs();
        kernel.after(1000).fact(new Gap(Gap.Reason.RING_FULL, RecordStream.CHANGES, 0, null, 9L, from, kernel.nowNs()));
        long unreconciled = kernel.after(50).nowNs();
        kernel.after(50)
                .lists("vfs_write" + TRACED, kprobe(READ + 5, "vfs_read+0x5", ""))
                .after(2000)
                .fact(new RunEnded("test"));

        assertThat(kernel.hooks())
                .extracting(Hook::place, Hook::evidence, Hook::by)
                .containsExactly(
                        tuple("vfs_read+0x5", Evidence.INFERRED, null), tuple("vfs_write", Evidence.INFERRED, null));
        assertThat(kernel.lines())
                .anyMatch(line -> line.startsWith("- ftrace  vfs_read") && line.endsWith("during a gap"));
        assertThat(kernel.at(from - 1).gaps()).isEmpty();
        assertThat(kernel.at(from + MILLISECOND).gaps()).hasSize(1);
        assertThat(kernel.at(unreconciled).gaps()).hasSize(1);
        assertThat(kernel.at(HooksAt.END).gaps()).isEmpty();
    }

    @Test
    void aReadingThatComesJustBeforeTheNewsOfAGapIsItsOtherSide() {
        long from = tracingRead().after(500).nowNs();
        kernel.after(3000).lists("", "").after(120);
        kernel.fact(new Gap(Gap.Reason.RING_FULL, RecordStream.CHANGES, 0, null, 9L, from, kernel.nowNs()));
        assertThat(kernel.lines())
                .anyMatch(line -> line.startsWith("- ftrace  vfs_read") && line.endsWith("during a gap"));
    }

    @Test
    void aGapThatIsNotedLateStandsInTimeOrder() {
        long from = tracingRead().after(500).nowNs();
        kernel.after(1000).site(WRITE, 0, TRACER).after(100).lists("vfs_read" + TRACED + "vfs_write" + TRACED, "");
        kernel.after(3000).fact(new Gap(Gap.Reason.RING_FULL, RecordStream.CHANGES, 0, null, 9L, from, from + 1));
        // One that a reader finds is noted at its start.
        kernel.fact(new Gap(
                Gap.Reason.DAMAGED,
                RecordStream.CHANGES,
                null,
                null,
                null,
                kernel.nowNs(),
                kernel.nowNs() + 5000 * MILLISECOND));
        kernel.after(1000).site(WRITE, TRACER, 0).after(9000).fact(new RunEnded("test"));

        assertThat(kernel.events()).extracting(event -> event.at().monoNs()).isSorted();
        assertThat(kernel.lines())
                .map(line -> line.substring(0, 8).strip())
                .containsExactly("+ ftrace", "+ ftrace", "! gap  r", "- ftrace", "! gap  d");
    }

    @Test
    void ofTwoKprobesThatCameWithOnePokeNeitherKeepsItWhenOneGoes() {
        String entry = kprobe(READ + 5, "vfs_read+0x5", "");
        long both = kernel.lists("", "")
                .poke(READ + 5, "41", "cc")
                .after(100)
                .lists("", entry + entry)
                .after(5000)
                .nowNs();
        kernel.after(1).lists("", entry);

        assertThat(kernel.at(both).state().hooks().getFirst().attachments())
                .map(one -> one.by() != null)
                .containsExactly(true, false);
        assertThat(kernel.hooks()).singleElement().returns(null, Hook::by).returns(null, Hook::since);
    }

    @Test
    void aKprobeAndAKretprobeAreToldApartByTheList() {
        String entry = kprobe(READ + 5, "vfs_read+0x5", "");
        String onReturn = entry.replace("  k  ", "  r  ");
        kernel.lists("", "").poke(READ + 5, "41", "cc").after(100).lists("", entry);
        kernel.after(2000).lists("", entry + onReturn).after(3000).lists("", onReturn);

        assertThat(kernel.lines())
                .last()
                .isEqualTo("- kprobe  vfs_read+0x5  after 5.10s  now 1 attachment  made by sh[100]  inferred");
    }

    @Test
    void aTimeOutsideTheRecordingIsAGap() {
        tracingRead().fact(new RunEnded("test"));
        for (long monoNs : new long[] {-MILLISECOND, kernel.nowNs() + MILLISECOND}) {
            assertThat(kernel.at(monoNs).gaps())
                    .extracting(dated -> dated.gap().reason())
                    .containsExactly(Gap.Reason.NOT_RUNNING);
        }
    }

    @Test
    void functionsOfOneNameAreToldApartByTheirPokes() {
        long second = address("twin") + 0x100;
        tracingRead().site(second, 0, TRACER).after(500).lists("vfs_read" + TRACED + "twin" + TRACED, "");
        assertThat(kernel.hooks()).extracting(Hook::address).containsExactly(READ, second);
    }

    @Test
    void withNoListsPokesStillTellOfHooks() {
        kernel.lists(null, null)
                .trampoline(TRACER, "function_trace_call", false)
                .site(WRITE, TRACER, 0)
                .site(READ, 0, TRACER);
        kernel.after(500).lists(null, null);
        assertThat(kernel.hooks()).extracting(Hook::function).containsExactly("vfs_read");
        assertThat(kernel.lines()).first().isEqualTo("- ftrace  vfs_write  by sh[100]  -> function_trace_call");
    }

    @Test
    void withHiddenAddressesTheListsNameTheHooksOnce() {
        MadeUpKernel hidden = new MadeUpKernel(0, true).lists("", "");
        hidden.trampoline(TRACER, "function_trace_call", false)
                .site(READ, 0, TRACER)
                .poke(WRITE + 5, "41", "cc");
        hidden.after(100).lists("vfs_read" + TRACED, "0000000000000000  k  vfs_write+0x5    \n");
        assertThat(hidden.hooks()).extracting(Hook::place).containsExactlyInAnyOrder("vfs_read", "vfs_write+0x5");
        assertThat(hidden.lines()).noneMatch(line -> line.startsWith("-"));
    }

    @Test
    void tellsSwitchesAndStrangePokesFromHooks() {
        kernel.lists("", "").poke(READ + 0x20, "6690", "eb10").after(500);
        kernel.site(READ + 0x30, WRITE, address("twin")).after(500);
        kernel.poke(READ + 0x40, "4831c0", "909090");
        assertThat(kernel.lines())
                .containsExactly(
                        "~ switch  jump label in vfs_read  by sh[100]  1 poke",
                        "~ switch  static call in vfs_read  by sh[100]  1 poke",
                        "! unclassified  1 poke in vfs_read  by sh[100]");
        assertThat(kernel.hooks()).isEmpty();
    }
}
