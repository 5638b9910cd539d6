package dev.ktrail.inventory;

import static dev.ktrail.decode.KernelStory.MILLISECOND;
import static dev.ktrail.decode.KernelStory.NOP;
import static dev.ktrail.decode.KernelStory.VFS_MKDIR;
import static dev.ktrail.decode.KernelStory.VFS_READ;
import static dev.ktrail.inventory.FakeKernel.AREA;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.ktrail.decode.KernelStory;
import dev.ktrail.format.Batch;
import dev.ktrail.format.FactSink;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.BlobCodec;
import dev.ktrail.format.fact.DynamicCode;
import dev.ktrail.format.fact.DynamicSymbols;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.HookHolders;
import dev.ktrail.format.fact.HookInventory;
import dev.ktrail.format.fact.HookInventory.Trigger;
import dev.ktrail.format.fact.KernelModule;
import dev.ktrail.format.fact.ModuleTable;
import dev.ktrail.format.fact.ModulesFound;
import dev.ktrail.format.fact.TextScan;
import dev.ktrail.format.perf.BpfEvent;
import dev.ktrail.format.perf.Ksymbol;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Steps the inventory through made-up time. */
class ScheduleTest {
    private static final long LAST_MARK_NS = 42;

    private final FakeKernel kernel;
    private final Signals signals = new Signals();
    private final Schedule schedule;
    private Inventory.Settings settings = new Inventory.Settings(Duration.ofSeconds(10), Duration.ofSeconds(60));
    private long nowNs;
    /** Added at each look at the clock, which gives reads a cost. */
    private long tickNs;

    ScheduleTest(@TempDir Path root) throws IOException {
        kernel = new FakeKernel(root);
        Surveyor surveyor = new Surveyor(kernel.paths, kernel, signals);
        try (FactSink.Hold hold = kernel.hold()) {
            TextReading baseline = Objects.requireNonNull(surveyor.snapshot(hold, true));
            TextScanner scanner = new TextScanner(kernel.paths, signals, baseline, 0);
            schedule = new Schedule(surveyor, signals, scanner, () -> nowNs += tickNs);
        }
        kernel.notes.clear();
    }

    @AfterEach
    void leavesNoHoldOpen() {
        assertThat(kernel.openHolds).hasValue(0);
    }

    @Test
    void publishesNothingWhileNothingChanges() {
        observe(new KernelStory().ksymbol(AREA, 64, Ksymbol.KIND_BPF, false, "bpf_prog_0"));
        pass(600_000);
        assertThat(kernel.notes).isEmpty();
    }

    @Test
    void findsAHookThatCausedNoPokeWithinTheInterval() throws IOException {
        kernel.write(FakeKernel.FUNCTIONS, "vfs_read (3)\n");
        pass(9900);
        assertThat(kernel.notes).isEmpty();
        pass(30_000);
        assertThat(inventories()).containsExactly("INTERVAL hooks:1");
    }

    @Test
    void confirmsABurstOfPokesOnceItIsOver() {
        for (int poke = 0; poke < 5; poke++) {
            observe(new KernelStory().poke(VFS_READ, NOP, NOP));
            pass(50);
        }
        assertThat(kernel.notes).isEmpty();
        pass(100);
        assertThat(inventories()).containsExactly("RECORDS hooks:repeat");
    }

    @Test
    void readsALongListSeldomButNoticesWhenItIsGone() throws IOException {
        kernel.write(FakeKernel.FUNCTIONS, "vfs_read (1)\n".repeat(5000));
        tickNs = 300 * MILLISECOND;
        pass(20_000);
        tickNs = 0;
        kernel.write(FakeKernel.FUNCTIONS, "vfs_read (2)\n".repeat(5000));
        pass(600_000);
        assertThat(inventories()).hasSize(1);
        pass(700_000);
        assertThat(inventories()).hasSize(2);
        kernel.write(FakeKernel.FUNCTIONS, "");
        observe(new KernelStory().poke(VFS_READ, NOP, NOP));
        pass(300);
        assertThat(inventories()).last().isEqualTo("RECORDS hooks:3");
    }

    @Test
    void datesANewModuleBackToBeforeItsFirstPoke() throws IOException {
        kernel.write("proc/modules", "dummy 16384 1 - Loading 0xffffffffc0000000 (+)\n");
        kernel.write("proc/kallsyms", FakeKernel.IMAGE_SYMBOLS + "ffffffffc0000000 t dummy_setup\t[dummy]\n");
        observe(new KernelStory().poke(AREA, NOP, NOP));
        pass(1);
        assertThat(kernel.notes.getFirst().timeNs()).isEqualTo(LAST_MARK_NS);
        assertThat(kernel.facts(ModulesFound.class)
                        .getFirst()
                        .modules()
                        .getFirst()
                        .kallsyms()
                        .open())
                .hasContent("ffffffffc0000000 t dummy_setup\t[dummy]\n");
        kernel.write("proc/modules", "dummy 12288 0 - Live 0xffffffffc0000000\n");
        pass(500);
        assertThat(kernel.facts(ModuleTable.class))
                .flatExtracting(ModuleTable::modules)
                .extracting(KernelModule::state, KernelModule::loading)
                .containsExactly(tuple("Loading", 0), tuple("Live", 0));
    }

    @Test
    void aModuleThatGoesWhileItsSymbolsAreReadAgainKeepsTheFirst() throws IOException {
        String symbols = "ffffffffc0000000 t dummy_setup\t[dummy]\n";
        kernel.write("proc/modules", "dummy 16384 1 - Loading 0xffffffffc0000000 (+)\n");
        kernel.write("proc/kallsyms", FakeKernel.IMAGE_SYMBOLS + symbols);
        pass(10_001);
        kernel.write("proc/modules", "dummy 12288 0 - Live 0xffffffffc0000000\n");
        kernel.write("proc/kallsyms", FakeKernel.IMAGE_SYMBOLS);
        pass(10_001);

        KernelModule live = kernel.facts(ModuleTable.class).getLast().modules().getFirst();
        assertThat(live.state()).isEqualTo("Live");
        assertThat(live.kallsyms().open()).hasContent(symbols);
    }

    @Test
    void datesAModuleBackAlsoWhenAPeriodicReadSawItFirst() throws IOException {
        kernel.write("proc/modules", "dummy 16384 1 - Loading 0xffffffffc0000000 (+)\n");
        pass(10_001);
        assertThat(kernel.facts(ModuleTable.class)).hasSize(1);
        observe(new KernelStory().poke(AREA, NOP, NOP));
        pass(1);
        observe(new KernelStory().poke(AREA, NOP, NOP));
        pass(1);
        assertThat(kernel.notes)
                .filteredOn(note -> note.fact() instanceof ModulesFound)
                .extracting(Batch.Note::timeNs)
                .containsExactly(LAST_MARK_NS);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void tellsAReloadAtTheSameAddressFromTheLoadingBefore(boolean countsUevents) throws IOException {
        kernel.write("proc/modules", "dummy 12288 0 - Live 0xffffffffc0000000\n");
        kernel.write("sys/module/dummy/refcnt", "0");
        if (countsUevents) {
            kernel.write("sys/kernel/uevent_seqnum", "7\n");
        }
        pass(20_002);
        Files.move(kernel.paths.of("sys/module/dummy"), kernel.paths.of("unloaded"));
        kernel.write("sys/module/dummy/refcnt", "0");
        if (countsUevents) {
            kernel.write("sys/kernel/uevent_seqnum", "9\n");
        }
        pass(10_001);
        assertThat(kernel.facts(ModuleTable.class))
                .flatExtracting(ModuleTable::modules)
                .extracting(KernelModule::loading)
                .containsExactly(0, 1);
    }

    @Test
    void aFailedReadUnloadsNoModuleAndDisablesNoPatch() throws IOException {
        kernel.write("proc/modules", "fix 12288 0 - Live 0xffffffffc0000000 (K)\n");
        kernel.write("sys/kernel/livepatch/fix/enabled", "1\n");
        kernel.write("sys/kernel/livepatch/fix/transition", "0\n");
        pass(10_001);
        for (String file : List.of("proc/modules", "sys/kernel/livepatch/fix/enabled")) {
            Files.delete(kernel.paths.of(file));
            Files.createDirectory(kernel.paths.of(file));
        }
        pass(30_000);

        assertThat(kernel.facts(ModuleTable.class))
                .singleElement()
                .matches(table -> table.modules().size() == 1);
        assertThat(kernel.facts(HookInventory.class))
                .extracting(inventory -> inventory.livepatches() == null
                        ? "unknown"
                        : inventory.livepatches().size())
                .containsExactly(1, "unknown");
    }

    @Test
    void searchesDescriptorsOnlyOnceSomethingHasChanged() throws IOException {
        long pid = ProcessHandle.current().pid();
        kernel.write("proc/" + pid + "/fdinfo/3", "pos:\t0\nlink_type:\ttracing\nlink_id:\t1\nprog_id:\t9\n");
        Path descriptor =
                Files.createDirectory(kernel.paths.of("proc/" + pid + "/fd")).resolve("3");
        Files.createSymbolicLink(descriptor, Path.of("anon_inode:bpf_link"));
        pass(600_000);
        assertThat(kernel.notes).isEmpty();

        signals.programs().add(new BpfEvent(BpfEvent.UNLOAD, 8, ""));
        pass(10_001);
        Files.delete(descriptor);

        assertThat(BlobCodec.decode(kernel.facts(HookInventory.class).getFirst().holders(), HookHolders.class)
                        .links())
                .extracting(link -> (long) link.holder().pid())
                .containsExactly(pid);
    }

    @Test
    void readsANewBpfTrampolineOnceItIsWritten() throws IOException {
        observe(new KernelStory().ksymbol(AREA, 4096, Ksymbol.KIND_BPF, false, "bpf_trampoline_1"));
        pass(1);
        kernel.writeMemory(AREA, "55c3");
        pass(50);
        assertThat(FakeKernel.runs(kernel.facts(DynamicCode.class).getFirst().runs()))
                .isEqualTo(Map.of(AREA, "55c3"));
    }

    @Test
    void readsEverythingAgainAfterAGap() {
        signals.gap(new Gap(Gap.Reason.RING_FULL, RecordStream.CHANGES, 0, null, 1L, 0L, 1L));
        pass(2000);
        assertThat(kernel.facts(DynamicSymbols.class)).hasSize(1);
        assertThat(kernel.facts(HookInventory.class))
                .extracting(HookInventory::trigger)
                .containsExactly(Trigger.GAP);
        assertThat(kernel.facts(TextScan.class)).extracting(TextScan::afterGap).containsExactly(true);
    }

    @Test
    void aScanTellsSteadyBytesFromThoseInFlight() throws IOException {
        kernel.writeMemory(VFS_MKDIR - 1, "cc");
        kernel.writeMemory(VFS_READ, "cc");
        pass(60_500);
        kernel.writeMemory(VFS_READ, "e8");
        pass(200_000);
        List<TextScan> scans = kernel.facts(TextScan.class);
        assertThat(scans)
                .extracting(scan -> FakeKernel.runs(scan.unsteady()))
                .containsExactly(Map.of(VFS_READ, "e8"), Map.of());
        assertThat(scans)
                .allSatisfy(scan -> assertThat(FakeKernel.runs(scan.differences()))
                        .isEqualTo(Map.of(VFS_READ, "e8", VFS_MKDIR - 1, "cc")));
    }

    @Test
    void saysWhenKcoreIsTakenAwayEvenInTheMiddleOfAScan() throws IOException {
        kernel.writeMemory(VFS_READ, "cc");
        pass(60_500);
        Files.delete(kernel.paths.of("proc/kcore"));
        pass(200_000);
        assertThat(kernel.notes)
                .extracting(Batch.Note::fact)
                .singleElement()
                .extracting("name", "available")
                .containsExactly("kcore", false);
    }

    @Test
    void anIntervalOfZeroSwitchesItsReadsOff() throws IOException {
        settings = new Inventory.Settings(Duration.ZERO, Duration.ZERO);
        kernel.write(FakeKernel.FUNCTIONS, "vfs_read (3)\n");
        kernel.writeMemory(VFS_READ, "cc");
        assertThat(schedule.step(settings)).isEqualTo(Schedule.NEVER);
        assertThat(kernel.notes).isEmpty();
    }

    private List<String> inventories() {
        return kernel.facts(HookInventory.class).stream()
                .map(inventory ->
                        inventory.trigger() + " hooks:" + (inventory.repeat() ? "repeat" : inventory.revision()))
                .toList();
    }

    private void observe(KernelStory story) {
        signals.observe((Batch.Records) story.batches().getFirst(), () -> kernel.holdAt(LAST_MARK_NS));
    }

    private void pass(long millis) {
        long endNs = nowNs + millis * MILLISECOND;
        while (nowNs < endNs) {
            long dueNs = schedule.step(settings);
            nowNs = Math.max(nowNs, Math.min(dueNs, endNs));
        }
    }
}
