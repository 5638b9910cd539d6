package dev.ktrail.decode;

import static dev.ktrail.decode.KernelStory.NOP;
import static dev.ktrail.decode.KernelStory.VFS_MKDIR;
import static dev.ktrail.format.perf.Ksymbol.KIND_BPF;
import static dev.ktrail.format.perf.Ksymbol.KIND_OOL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.ktrail.format.Blob;
import dev.ktrail.format.fact.DynamicSymbols;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.KernelModule;
import dev.ktrail.format.fact.KernelSymbolTable;
import dev.ktrail.format.fact.ModuleTable;
import dev.ktrail.format.fact.ModulesFound;
import dev.ktrail.format.fact.ModulesOverdue;
import dev.ktrail.format.fact.ReadTime;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.format.perf.RecordType;
import dev.ktrail.format.perf.TextPoke;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class KernelSymbolsTest {
    private static final long AREA = 0xffffffffc0100000L;

    private final KernelStory story = new KernelStory().start();
    private final Context context = new Context();
    /** The name of each poke's address, and each module change, as a listener hears them. */
    private final List<String> heard = new ArrayList<>();

    @Test
    void namesTheImageAndNothingBeyondIt() {
        look(1, VFS_MKDIR + 9)
                .poke(0xffffffff82000008L, NOP, NOP)
                .poke(AREA, NOP, NOP)
                .poke(16, NOP, NOP);
        assertThat(play()).containsExactly("vfs_mkdir+0x9", "kprobe_ftrace_ops+0x8", "?", "?");
        assertThat(context.kernelSymbols().named("vfs_mkdir"))
                .containsExactly(new KernelSymbols.Symbol(VFS_MKDIR, 16, "vfs_mkdir", null));
    }

    @Test
    void followsAnAddressThroughItsLives() {
        story.at(1).ksymbol(AREA, 229, KIND_OOL, false, "ftrace_trampoline");
        look(2, AREA + 228).poke(AREA + 229, NOP, NOP);
        story.at(3).ksymbol(AREA, 229, KIND_OOL, true, "ftrace_trampoline");
        look(4, AREA);
        story.at(5).ksymbol(AREA, 4096, KIND_OOL, false, "kprobe_insn_page");
        look(6, AREA + 229);
        assertThat(play()).containsExactly("ftrace_trampoline+0xe4", "?", "?", "kprobe_insn_page+0xe5");
    }

    @Test
    void prefersTheNearestOfOverlappingBpfRanges() {
        story.at(1).ksymbol(AREA + 0x180, 4096, KIND_BPF, false, "bpf_trampoline_2");
        story.at(2).ksymbol(AREA, 4096, KIND_BPF, false, "bpf_trampoline_1");
        look(3, AREA + 0x17f).poke(AREA + 0x181, NOP, NOP);
        assertThat(play()).containsExactly("bpf_trampoline_1+0x17f", "bpf_trampoline_2+0x1");
    }

    @Test
    void aListingAfterAGapEndsWhatItCouldHaveNamed() {
        story.fact(new DynamicSymbols(story.since(0), false, List.of()));
        story.at(1).ksymbol(AREA, 229, KIND_OOL, false, "ftrace_trampoline");
        story.ksymbol(AREA + 0x2000, 229, KIND_OOL, false, "ftrace_trampoline");
        story.ksymbol(AREA + 0x4000, 64, KIND_BPF, false, "bpf_prog_0");
        story.at(2)
                .fact(new DynamicSymbols(
                        story.since(2),
                        false,
                        List.of(
                                new DynamicSymbols.Region(AREA, 4096, KIND_OOL, "ftrace_trampoline"),
                                new DynamicSymbols.Region(AREA + 0x6000, 4096, KIND_OOL, "kprobe_insn_page"))));
        play();
        assertThat(context.kernelSymbols().dynamic())
                .extracting(region -> region.address() - AREA, KernelSymbols.Dynamic::length)
                .containsExactly(tuple(0L, 229L), tuple(0x4000L, 64L), tuple(0x6000L, 4096L));
    }

    @Test
    void namesAModuleBeforeItsTracepointAndForgetsItAtTheNext() {
        table(0, 0);
        KernelModule dummy = module("dummy", AREA, 1, "Loading");
        story.at(1).fact(new ModulesFound(read(4, 5), List.of(dummy)));
        look(2, AREA + 0x85).at(3).moduleLoad("dummy");
        table(4, 5, dummy);
        story.at(7).moduleFree("dummy");
        table(6, 8, module("dummy", AREA, 1, "Live"));
        look(9, AREA + 0x85);
        assertThat(play()).containsExactly("dummy_xmit+0x5 [dummy]", "+dummy", "-dummy", "?");
    }

    @Test
    void keepsAnOldModulesNamesUntilItGivesWayAtTheSameAddress() {
        table(0, 0, module("old", AREA, 1, "Live"));
        story.at(1).fact(new ModulesFound(read(6, 7), List.of(module("young", AREA, 2, "Live"))));
        look(2, AREA).at(3).moduleFree("old");
        look(4, AREA).at(5).moduleLoad("young");
        assertThat(play()).containsExactly("old_setup [old]", "-old", "young_setup [young]", "+young");
    }

    @Test
    void aStaleListingDoesNotUndoAReload() {
        KernelModule first = module("dummy", AREA, 1, "Live");
        table(0, 0, first);
        story.at(2).fact(new ModulesFound(read(7, 8), List.of(module("dummy", AREA + 0x8000, 2, "Live"))));
        story.at(3).moduleFree("dummy").at(4).moduleLoad("dummy");
        table(1, 5, first);
        look(6, AREA + 0x8000).poke(AREA, NOP, NOP);
        assertThat(play()).containsExactly("-dummy", "+dummy", "dummy_setup [dummy]", "?");
    }

    @Test
    void infersLoadsFromListingsWithoutTracepoints() {
        table(0, 0, module("old", AREA, 1, "Live"));
        table(1, 2, module("young", AREA, 2, "Loading"));
        table(3, 4, module("young", AREA, 2, "Live"));
        assertThat(play()).containsExactly("-old inferred", "+young inferred");
    }

    @Test
    void findsDataThatLiesInAnotherModulesRange() {
        Blob lines = KernelStory.text("ffffffffc0200000 t far_init\t[far]\nffffffffc0102040 d far_ops\t[far]\n");
        table(
                0,
                0,
                module("near", AREA, 1, "Live"),
                new KernelModule("far", AREA + 0x100000, 0x3000, "Live", "", 2, null, lines, null));
        look(1, AREA + 0x2048).poke(AREA + 0x1001, NOP, NOP);
        assertThat(play()).containsExactly("far_ops+0x8 [far]", "near_xmit+0xf81 [near]");
    }

    @Test
    void aRecordDuringAListingsReadOverrulesIt() {
        story.fact(new DynamicSymbols(read(0, 0), true, List.of()));
        story.at(1).ksymbol(AREA, 229, KIND_OOL, false, "ftrace_trampoline");
        story.at(3).ksymbol(AREA, 229, KIND_OOL, true, "ftrace_trampoline");
        story.ksymbol(AREA + 0x2000, 4096, KIND_OOL, false, "kprobe_insn_page");
        story.at(4)
                .fact(new DynamicSymbols(
                        read(2, 4),
                        true,
                        List.of(new DynamicSymbols.Region(AREA, 4096, KIND_OOL, "ftrace_trampoline"))));
        look(5, AREA).poke(AREA + 0x2000, NOP, NOP);
        assertThat(play()).containsExactly("?", "kprobe_insn_page");
    }

    @Test
    void anEstimatedLengthEndsAtAModule() {
        table(0, 0, module("dummy", AREA + 0x2000, 1, "Live"));
        story.fact(new DynamicSymbols(
                read(0, 0), true, List.of(new DynamicSymbols.Region(AREA, 65_536, KIND_BPF, "bpf_prog_0"))));
        look(1, AREA + 8).poke(AREA + 0x2000, NOP, NOP);
        assertThat(play()).containsExactly("bpf_prog_0+0x8", "dummy_setup [dummy]");
    }

    @Test
    void initCodeIsNotNamedAfterTheModuleThatTookItsPlace() {
        story.fact(new KernelSymbolTable(KernelStory.text("ffffffff81000000 t execmem_cache_clean\n")));
        table(0, 0);
        story.at(1).fact(new ModulesFound(read(50, 60), List.of(module("first", AREA, 1, "Live"))));
        story.fact(new ModulesFound(read(70, 80), List.of(module("next", AREA + 0x1000, 2, "Live"))));
        look(10, AREA).poke(AREA + 0x1000, NOP, NOP).moduleLoad("first");
        look(20, AREA + 0x1000).poke(AREA + 0x2000, NOP, NOP).moduleLoad("next");
        assertThat(play()).containsExactly("first_setup [first]", "?", "+first", "next_setup [next]", "?", "+next");
    }

    @Test
    void aModuleThatWasLoadingLendsNoNameToItsSuccessorWhileListingsAreOverdue() {
        KernelModule old = module("old", AREA + 0x8000, 1, "Live");
        table(0, 0, old);
        table(1, 2, old, module("first", AREA, 2, "Loading"));
        look(3, AREA).moduleLoad("first");
        story.at(4).fact(new ModulesOverdue(4 * KernelStory.MILLISECOND));
        look(5, AREA + 0x80).poke(AREA + 0x8000, NOP, NOP);
        table(6, 7, old, module("first", AREA, 2, "Live"));
        look(8, AREA);
        assertThat(play())
                .containsExactly("first_setup [first]", "+first", "?", "old_setup [old]", "first_setup [first]");
    }

    @Test
    void aNewRunStartsWithNothing() {
        table(0, 0, module("dummy", AREA, 1, "Live"));
        story.ksymbol(AREA + 0x8000, 229, KIND_OOL, false, "ftrace_trampoline");
        story.batches().add(Runs.start("boot-b", 0, Runs.BOOT_WALL_NS + 1));
        look(1, AREA).poke(AREA + 0x8000, NOP, NOP).poke(VFS_MKDIR, NOP, NOP);
        assertThat(play()).containsExactly("?", "?", "?");
    }

    private KernelStory look(long millis, long address) {
        return story.at(millis).poke(address, NOP, NOP);
    }

    private void table(long fromMillis, long toMillis, KernelModule... modules) {
        story.at(toMillis).fact(new ModuleTable(read(fromMillis, toMillis), List.of(modules)));
    }

    private static ReadTime read(long fromMillis, long toMillis) {
        return new ReadTime(fromMillis * KernelStory.MILLISECOND, toMillis * KernelStory.MILLISECOND);
    }

    private static KernelModule module(String name, long address, int loading, String state) {
        String lines = "%2$x t %1$s_xmit\t[%1$s]\n%3$x t %1$s_setup\t[%1$s]\n".formatted(name, address + 0x80, address);
        return new KernelModule(name, address, 0x4000, state, "", loading, null, KernelStory.text(lines), null);
    }

    private List<String> play() {
        Listener listener = new Listener() {
            @Override
            public void record(PerfRecord record) {
                if (record.type() == RecordType.TEXT_POKE) {
                    Location location =
                            context.kernelSymbols().resolve(TextPoke.of(record).address());
                    heard.add(location == null ? "?" : location.describe());
                }
                hearModules();
            }

            @Override
            public void fact(Fact fact) {
                hearModules();
            }
        };
        Runs.decode(context, listener, story.batches());
        return heard;
    }

    private void hearModules() {
        for (KernelSymbols.ModuleChange change : context.kernelSymbols().moduleChanges()) {
            heard.add((change.loaded() ? "+" : "-") + change.name() + (change.observed() ? "" : " inferred"));
        }
    }
}
