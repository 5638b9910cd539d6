package dev.ktrail.inventory;

import static dev.ktrail.decode.KernelStory.MILLISECOND;
import static dev.ktrail.inventory.FakeKernel.AREA;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.KernelStory;
import dev.ktrail.decode.Listener;
import dev.ktrail.decode.LoadedModule;
import dev.ktrail.decode.Location;
import dev.ktrail.decode.Runs;
import dev.ktrail.format.Batch;
import dev.ktrail.format.FactSink;
import dev.ktrail.format.fact.EventDefinition;
import dev.ktrail.format.fact.KernelModule;
import dev.ktrail.format.fact.ModuleTable;
import dev.ktrail.inventory.tables.UnlistedModules;
import dev.ktrail.symbols.SymbolListing;
import dev.ktrail.symbols.TracepointFormat;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Modules that leave a made-up kernel's list, in made-up time. */
class HiddenSearchTest {
    private static final String LIVE = "rk 12288 0 - Live 0xffffffffc0000000 (OE)\n";
    private static final String SYMBOLS = "ffffffffc0000000 t rk_handler\t[rk]\n";
    private static final Inventory.Settings SETTINGS = new Inventory.Settings(Duration.ofSeconds(10), Duration.ZERO);
    private static final UnlistedModules.Entry IN_TREE = new UnlistedModules.Entry("rk", AREA + 0x8000, AREA, 0x2000);

    private final FakeKernel kernel;
    private final Signals signals = new Signals();
    private final Schedule schedule;
    private long nowNs;
    private long drainStopsNs = Long.MAX_VALUE;

    HiddenSearchTest(@TempDir Path root) throws IOException {
        kernel = new FakeKernel(root);
        Surveyor surveyor = new Surveyor(kernel.paths, kernel, signals, () -> nowNs);
        try (FactSink.Hold hold = kernel.hold()) {
            surveyor.snapshot(hold, false);
        }
        schedule = new Schedule(surveyor, signals, null, () -> nowNs);
        kernel.notes.clear();
    }

    @Test
    void oneWhoseFolderStaysIsHiddenWithItsSymbolsUntilItIsBackAndGone() throws IOException {
        folder();
        list(LIVE);
        list("");
        assertThat(latest().kallsyms().open()).hasContent(SYMBOLS);
        pass(120_000);
        list(LIVE);
        Files.move(kernel.paths.of("sys/module/rk"), kernel.paths.of("unloaded"));
        list("");

        assertThat(tables()).containsExactly("rk#0 Live", "rk#0 Hidden", "rk#0 Live", "");
    }

    @Test
    void aSnapshotNamesTheCodeOfOneThatHidBefore() throws IOException {
        folder();
        kernel.write("sys/module/rk/sections/.text", "0xffffffffc0000000\n");
        kernel.write("sys/module/rk/sections/.exit.text", "0xffffffffc0001010\n");
        kernel.write("sys/module/rk/sections/.init.text", "0xffffffffc0009000\n");
        kernel.write("sys/module/rk/taint", "OE\n");
        kernel.write("sys/module/built_in/parameters/debug", "0\n");
        kernel.write("proc/kallsyms", FakeKernel.IMAGE_SYMBOLS + "ffffffff81000100 t execmem_cache_clean\n");
        Context context = new Context();
        Runs.decode(context, new Listener() {}, RunningKernel.snapshot(kernel.paths, false));

        assertThat(context.kernelSymbols().modules())
                .singleElement()
                .returns(true, LoadedModule::hidden)
                .returns("OE", LoadedModule::taints);
        assertThat(context.kernelSymbols().resolve(AREA + 0x1020)).isEqualTo(new Location(null, 0x1020, "rk"));
        assertThat(context.kernelSymbols().resolve(AREA + 0x2000)).isNull();
    }

    @Test
    void anIdleKernelIsSearchedOnceAMinute() throws IOException {
        folder();
        pass(59_000);
        assertThat(tables()).isEmpty();
        pass(2000);
        assertThat(tables()).containsExactly("rk#0 Hidden");
    }

    @Test
    void nothingIsHiddenFromAListThatProcDoesNotShow() throws IOException {
        folder();
        Files.delete(kernel.paths.of("proc/modules"));
        pass(120_000);
        assertThat(tables()).isEmpty();
    }

    @Test
    void oneThatLeavesNoTraceIsHiddenOnceItsUnloadingIsOverdue() {
        recordTracepoints();
        sample(story -> story.moduleLoad("rk"));
        pass(2900);
        assertThat(tables()).isEmpty();
        pass(500);
        assertThat(tables()).containsExactly("rk#0 Hidden");
        signals.modules().burst(nowNs);
        pass(120_000);
        sample(story -> story.moduleFree("rk"));
        assertThat(tables()).containsExactly("rk#0 Hidden", "");
    }

    @Test
    void aListedOneIsNotCalledGoneWhileItsUnloadingIsAwaitedHoweverLateTheDrainIs() throws IOException {
        recordTracepoints();
        list(LIVE);
        drainStopsNs = nowNs;
        list("");
        pass(60_000);
        assertThat(tables()).containsExactly("rk#0 Live");
        sample(story -> story.moduleFree("rk"));
        assertThat(tables()).containsExactly("rk#0 Live", "");
    }

    @Test
    void noUnloadingIsAwaitedAfterAGapOrABurstOrOnceTheTracepointsAreClosed() {
        recordTracepoints();
        for (Runnable doubt : List.<Runnable>of(
                () -> signals.modules().gap(nowNs), () -> signals.modules().burst(nowNs), signals.modules()::close)) {
            sample(story -> story.moduleLoad("rk"));
            doubt.run();
            pass(30_000);
        }
        assertThat(tables()).isEmpty();
    }

    @Test
    void anUnloadingMayBeDrainedAheadOfItsLoading() {
        recordTracepoints();
        sample(story -> story.moduleFree("rk"));
        sample(story -> story.at(5).moduleLoad("rk"));
        pass(30_000);
        assertThat(tables()).isEmpty();
    }

    @Test
    void oneThatFailsBeforeItsTracepointOwesNoUnloading() throws IOException {
        recordTracepoints();
        list(LIVE.replace("Live", "Loading"));
        list("");
        assertThat(tables()).containsExactly("rk#0 Loading", "");
    }

    @Test
    void theKernelsOtherTablesCountOnlyIfEveryRoundAgrees() {
        assertThat(search(_ -> List.of(IN_TREE)).hidden().get("rk").text().bytes())
                .isEqualTo(0x2000);
        assertThat(search(round -> round == 3 ? List.of() : List.of(IN_TREE)).hidden())
                .isEmpty();
        assertThat(search(round -> List.of(new UnlistedModules.Entry("rk", AREA + round, AREA, 0x2000)))
                        .hidden())
                .isEmpty();
    }

    @Test
    void aLineThatOneListingSkippedIsNotHidden() throws IOException {
        folder();
        HiddenSearch.Outcome outcome = search(_ -> {
            try {
                kernel.write("proc/modules", LIVE);
                return List.of();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
        assertThat(outcome.hidden()).isEmpty();
    }

    @Test
    void oneThatHidesWhileItsSymbolsAreReadIsKnownByItsTextAndNotByTheFewThatCame() throws IOException {
        ModuleWatch watch = new ModuleWatch(kernel.paths, new Features(), new ModuleFolders(kernel.paths));
        kernel.write("proc/modules", LIVE.replace("Live", "Loading"));
        ModuleWatch.Listing before = watch.list();
        kernel.write("proc/kallsyms", FakeKernel.IMAGE_SYMBOLS + "ffffffffc0002010 T rk_init\t[rk]\n");
        kernel.write("proc/modules", "");
        before.accept(kernel.paths.symbols(false, before.wantedSymbols()), false, HiddenSearch.Outcome.NOTHING);

        watch.list().accept(SymbolListing.none(), false, search(_ -> List.of(IN_TREE)));

        KernelModule hidden = watch.present().getFirst();
        assertThat(hidden.size()).isEqualTo(IN_TREE.textBytes());
        assertThat(hidden.kallsyms().open()).isEmpty();
    }

    private HiddenSearch.Outcome search(IntFunction<List<UnlistedModules.Entry>> tablesInRound) {
        ModuleFolders folders = new ModuleFolders(kernel.paths);
        ModuleWatch watch = new ModuleWatch(kernel.paths, new Features(), folders);
        AtomicInteger rounds = new AtomicInteger();
        return new HiddenSearch(watch, folders, () -> tablesInRound.apply(rounds.getAndIncrement()), signals, () -> 0)
                .judge(Objects.requireNonNull(watch.list()), 0, true);
    }

    private void folder() throws IOException {
        kernel.write("sys/module/rk/initstate", "live\n");
    }

    private void list(String lines) throws IOException {
        kernel.write("proc/modules", lines);
        kernel.write("proc/kallsyms", FakeKernel.IMAGE_SYMBOLS + (lines.isEmpty() ? "" : SYMBOLS));
        pass(10_001);
    }

    private void recordTracepoints() {
        List<TracepointFormat> formats = new KernelStory()
                .start().batches().stream()
                        .map(batch -> batch instanceof Batch.Note note ? note.fact() : batch)
                        .filter(EventDefinition.class::isInstance)
                        .map(event -> TracepointFormat.parse(((EventDefinition) event).format()))
                        .toList();
        signals.modules().open(formats, () -> Math.min(nowNs, drainStopsNs), nowNs);
        pass(10);
    }

    private void sample(UnaryOperator<KernelStory> event) {
        KernelStory story = event.apply(new KernelStory().at(nowNs / MILLISECOND));
        signals.observe((Batch.Records) story.batches().getFirst(), kernel::hold);
        nowNs += MILLISECOND;
        pass(1);
    }

    private KernelModule latest() {
        return kernel.facts(ModuleTable.class).getLast().modules().getFirst();
    }

    private List<String> tables() {
        return kernel.facts(ModuleTable.class).stream()
                .map(table -> table.modules().stream()
                        .map(module -> module.name() + "#" + module.loading() + " " + module.state())
                        .collect(Collectors.joining(", ")))
                .toList();
    }

    private void pass(long millis) {
        long endNs = nowNs + millis * MILLISECOND;
        while (nowNs < endNs) {
            long dueNs = schedule.step(SETTINGS);
            nowNs = Math.max(nowNs, Math.min(dueNs, endNs));
        }
    }
}
