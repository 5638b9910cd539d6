package dev.ktrail.inventory;

import static dev.ktrail.format.RecordStream.CHANGES;

import dev.ktrail.format.Blob;
import dev.ktrail.format.FactSink;
import dev.ktrail.format.fact.DynamicCode;
import dev.ktrail.format.fact.DynamicSymbols;
import dev.ktrail.format.fact.DynamicSymbols.Region;
import dev.ktrail.format.fact.Feature;
import dev.ktrail.format.fact.HookInventory;
import dev.ktrail.format.fact.HookInventory.Trigger;
import dev.ktrail.format.fact.KernelModule;
import dev.ktrail.format.fact.KernelSymbolTable;
import dev.ktrail.format.fact.ModuleTable;
import dev.ktrail.format.fact.ModulesFound;
import dev.ktrail.format.fact.ProcessesExited;
import dev.ktrail.format.fact.ReadTime;
import dev.ktrail.format.fact.TextScan;
import dev.ktrail.format.perf.Ksymbol;
import dev.ktrail.linux.Clocks;
import dev.ktrail.symbols.SymbolListing;
import dev.ktrail.symbols.SymbolListing.ModuleFilter;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.List;
import java.util.Queue;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Each thing that the inventory can read and publish. When to do so is for {@link Schedule} to say. */
final class Surveyor {
    private static final String NO_TEXT = "changed code cannot be verified, and only poked bytes can be disassembled";
    private static final int MAX_NOT_DATED_BACK = 8;

    private final KernelPaths paths;
    private final FactSink sink;
    private final Signals signals;
    private final Features features = new Features();
    private final ModuleWatch modules;
    private final ModuleFileSearch files;
    private final HiddenSearch hidden;
    private final TableReader tables;
    private final HookLists hooks;
    private final LongSupplier clock;
    /** A periodic read can come upon a module while its first records are still in the rings. */
    private final Queue<ModulesFound> notDatedBack = new ArrayDeque<>();

    private @Nullable List<KernelModule> publishedModules;
    private boolean modulesUndecided;
    private Runnable modulesChanged = () -> {};

    Surveyor(KernelPaths paths, FactSink sink, Signals signals) {
        this(paths, sink, signals, Clocks::monotonicNanos);
    }

    /** @param clock that of the records */
    Surveyor(KernelPaths paths, FactSink sink, Signals signals, LongSupplier clock) {
        this.paths = paths;
        this.sink = sink;
        this.signals = signals;
        this.clock = clock;
        ModuleFolders folders = new ModuleFolders(paths);
        this.modules = new ModuleWatch(paths, features, folders);
        this.files = new ModuleFileSearch(paths, folders);
        this.tables = new TableReader(paths, features);
        this.hidden = new HiddenSearch(modules, folders, tables::unlistedModules, signals, clock);
        this.hooks = new HookLists(paths, features, signals, tables);
    }

    /** Has something run after each new listing of the modules. */
    void onModules(Runnable action) {
        modulesChanged = action;
    }

    HookLists hooks() {
        return hooks;
    }

    /** Publishes everything that was there before the rings. Returns the baseline, if the kernel gives one. */
    @Nullable
    TextReading snapshot(FactSink.Hold hold, boolean scanned) {
        TextReading baseline = readBaseline(names(hold), scanned);
        if (baseline != null) {
            hold.publish(CHANGES, baseline.baseline());
        }
        if (publishedModules != null) {
            files.listed(publishedModules, true);
            hold.publish(CHANGES, files.found());
        }
        HookInventory inventory = hooks.first();
        features.publish(hold);
        exits();
        hold.publish(CHANGES, inventory);
        return baseline;
    }

    /** Publishes the symbols of the image, the modules, hidden ones too, and the dynamic code. */
    SymbolListing names(FactSink.Hold hold) {
        long fromNs = Clocks.monotonicNanos();
        long listedNs = clock.getAsLong();
        ModuleWatch.Listing listing = modules.list();
        SymbolListing symbols = readImageSymbols(listing == null ? ModuleFilter.NONE : listing.wantedSymbols());
        Blob image = symbols.imageLines();
        if (image != null) {
            hold.publish(CHANGES, new KernelSymbolTable(image));
        }
        if (symbols.hasSilentKprobes()) {
            features.set(Feature.NO_KPROBE_POKES);
        }
        tables.prepare(symbols.wantedAddresses());
        if (listing != null) {
            listing.accept(symbols, true, hidden.judge(listing, listedNs, true));
            publishedModules = modules.present();
            hold.publish(CHANGES, new ModuleTable(since(fromNs), publishedModules));
        }
        if (symbols.textStart() != 0) {
            signals.imageEndsAt(symbols.textEnd());
            publishDynamic(hold, symbols, List.of(), fromNs);
        }
        return symbols;
    }

    /**
     * Publishes what has changed among the modules. Returns whether one is still on its way in or out.
     *
     * @param early dates new modules back to before their first records
     */
    boolean modules(FactSink.@Nullable Hold early) {
        long fromNs = Clocks.monotonicNanos();
        List<KernelModule> found = readModules(early != null);
        if (found == null) {
            return false;
        }
        // One that hides in its init function can be in the list, and gone when its symbols are read.
        if (found.stream().anyMatch(modules::lacksSymbols)) {
            readModules(true);
        }
        if (early != null) {
            dateBack(early);
        }
        while (notDatedBack.size() > MAX_NOT_DATED_BACK) {
            notDatedBack.remove();
        }
        List<KernelModule> present = modules.present();
        // With an undecided module a table would undo its unloading, and without it would claim one.
        if (!modulesUndecided && !present.equals(publishedModules)) {
            publishedModules = present;
            sink.publish(CHANGES, new ModuleTable(since(fromNs), present));
            files.listed(present, false);
            modulesChanged.run();
        }
        return !present.stream().allMatch(KernelModule::settled);
    }

    /**
     * Publishes the files of some more modules. Returns whether there were any left.
     *
     * @param all whether to include the kernel's own modules that are older than the run
     */
    boolean moduleFiles(boolean all) {
        boolean sought = files.step(all);
        if (sought) {
            sink.publish(CHANGES, files.found());
        }
        return sought;
    }

    /**
     * A cheap look between two searches for hidden modules. Returns whether it is enough: the list is as it was, and a
     * reloading in place would have left records or a uevent.
     */
    boolean modulesAtRest() {
        long nowNs = clock.getAsLong();
        List<KernelModule> present = modules.present();
        boolean atRest = modules.looksUnchanged()
                && (signals.modules().isOpen() || modules.sentNoUevent())
                && !modulesUndecided
                && hidden.isAtRest(nowNs)
                && present.stream().allMatch(KernelModule::live);
        if (atRest) {
            present.forEach(module -> signals.modules().seen(module.name(), nowNs));
        }
        return atRest;
    }

    /** Whether the last listing lacked a module that is not yet known to be either hidden or gone. */
    boolean modulesUndecided() {
        return modulesUndecided;
    }

    /** Returns the modules with new symbols; null if the list is unreadable. */
    private @Nullable List<KernelModule> readModules(boolean stirred) {
        long fromNs = Clocks.monotonicNanos();
        long listedNs = clock.getAsLong();
        ModuleWatch.Listing listing = modules.list();
        if (listing == null) {
            return null;
        }
        SymbolListing symbols =
                listing.unknown().isEmpty() ? SymbolListing.none() : readSymbols(listing.wantedSymbols());
        // A module that finishes loading swaps its symbol table, and a read in progress then skips some.
        if (listing.finishedLoading()) {
            symbols = readSymbols(listing.wantedSymbols());
        }
        HiddenSearch.Outcome unlisted = hidden.judge(listing, listedNs, stirred);
        modulesUndecided = !unlisted.undecided().isEmpty();
        List<KernelModule> found = listing.accept(symbols, false, unlisted);
        if (!found.isEmpty()) {
            notDatedBack.add(new ModulesFound(since(fromNs), found));
        }
        return found;
    }

    private void dateBack(FactSink.Hold early) {
        for (ModulesFound found : notDatedBack) {
            if (found.read().toNs() >= early.timeNs()) {
                early.publish(CHANGES, found);
            }
        }
        notDatedBack.clear();
    }

    /** Finds the trampolines and programs whose records may have been lost. */
    void dynamicSymbols() {
        long fromNs = Clocks.monotonicNanos();
        Collection<Region> before = signals.bpfTrampolines();
        SymbolListing symbols = readSymbols(ModuleFilter.NONE);
        if (symbols.showsAddresses()) {
            // Not dated back: a trampoline that was freed during the read needs its name until then.
            try (FactSink.Hold hold = sink.hold()) {
                publishDynamic(hold, symbols, before, fromNs);
            }
        }
    }

    /** A BPF trampoline's record has no bytes, and only its calls tell which programs it runs. */
    void bpfTrampolines() {
        try (FactSink.Hold hold = sink.hold()) {
            publishCode(hold, DynamicCode.Scope.BPF_TRAMPOLINES, signals.bpfTrampolines());
        }
    }

    /**
     * An unchanged inventory is published too, unless only the interval called for it: it confirms the records. Returns
     * false if hooks were changing too fast to be read.
     */
    boolean hookLists(Trigger trigger) {
        try (FactSink.Hold hold = sink.hold()) {
            long changes = signals.changes();
            HookInventory inventory = hooks.read(trigger);
            features.publish(hold);
            exits();
            // It would come after records that are newer than it is.
            if (hold.lapsed() && changes != signals.changes()) {
                hooks.forget();
                return false;
            }
            if (inventory != null
                    && (!inventory.repeat()
                            || trigger != Trigger.INTERVAL
                            || !List.of().equals(inventory.otherPrograms()))) {
                hold.publish(CHANGES, inventory);
            }
            return inventory != null;
        }
    }

    /** What can be told while the lists are too long to read. */
    void exitsAndFeatures() {
        try (FactSink.Hold hold = sink.hold()) {
            features.publish(hold);
        }
        exits();
    }

    /** Not dated back, since a process may make changes until it is found gone. */
    private void exits() {
        List<Integer> exited = signals.processes().exited();
        if (!exited.isEmpty()) {
            sink.publish(CHANGES, new ProcessesExited(exited));
        }
    }

    /** One step of a scan. Lockdown can be raised at any time, and takes /proc/kcore away. */
    void scan(TextScanner scanner) {
        try {
            if (scanner.begun()) {
                TextScan scan = scanner.finish();
                if (scan != null) {
                    sink.publish(CHANGES, scan);
                }
            } else {
                scanner.begin();
            }
            features.available(Feature.KCORE);
        } catch (IOException e) {
            noKcore(e);
        }
        try (FactSink.Hold hold = sink.hold()) {
            features.publish(hold);
        }
    }

    private void publishDynamic(FactSink.Hold hold, SymbolListing symbols, Collection<Region> before, long fromNs) {
        List<Region> regions = DynamicRegions.of(symbols.dynamic());
        boolean listsBpf = Boolean.TRUE.equals(KernelPaths.flag(paths.of("proc/sys/net/core/bpf_jit_kallsyms")))
                || regions.stream().anyMatch(region -> region.kind() == Ksymbol.KIND_BPF);
        signals.relist(listsBpf ? before : List.of(), regions);
        hold.publish(CHANGES, new DynamicSymbols(since(fromNs), listsBpf, regions));
        publishCode(hold, DynamicCode.Scope.LISTED, regions);
    }

    private void publishCode(FactSink.Hold hold, DynamicCode.Scope scope, Collection<Region> regions) {
        long fromNs = Clocks.monotonicNanos();
        Blob runs = regions.isEmpty() ? null : DynamicRegions.read(paths, regions);
        if (runs != null) {
            hold.publish(CHANGES, new DynamicCode(since(fromNs), scope, runs));
        }
    }

    private SymbolListing readSymbols(ModuleFilter wantedModules) {
        try {
            return paths.symbols(false, wantedModules);
        } catch (IOException toldAtStart) {
            return SymbolListing.none();
        }
    }

    private SymbolListing readImageSymbols(ModuleFilter wantedModules) {
        String consequence = "kernel addresses have no names";
        try {
            SymbolListing symbols = paths.symbols(true, wantedModules);
            if (symbols.showsAddresses()) {
                features.available(Feature.KALLSYMS);
            } else {
                features.missing(
                        Feature.KALLSYMS,
                        "/proc/kallsyms hides its addresses",
                        consequence,
                        "run as root or with CAP_SYSLOG, and with kernel.kptr_restrict below 2");
            }
            return symbols;
        } catch (IOException e) {
            features.missing(
                    Feature.KALLSYMS,
                    "cannot read /proc/kallsyms: " + KernelPaths.reason(e),
                    consequence,
                    "use a kernel built with CONFIG_KALLSYMS, and leave the file unmasked");
            return SymbolListing.none();
        }
    }

    private @Nullable TextReading readBaseline(SymbolListing symbols, boolean scanned) {
        try {
            if (symbols.textStart() == 0) {
                paths.kcore().close();
                features.missing(
                        Feature.KCORE,
                        "kallsyms does not say where the kernel's code is",
                        NO_TEXT,
                        "see to kallsyms first");
                return null;
            }
            TextReading baseline = TextReading.first(paths, symbols.textStart(), symbols.textEnd(), scanned);
            features.available(Feature.KCORE);
            return baseline;
        } catch (IOException e) {
            noKcore(e);
            return null;
        }
    }

    private void noKcore(IOException failure) {
        features.missing(
                Feature.KCORE,
                "cannot read /proc/kcore: " + KernelPaths.reason(failure),
                NO_TEXT,
                KernelPaths.KCORE_REMEDY);
    }

    private static ReadTime since(long fromNs) {
        return new ReadTime(fromNs, Clocks.monotonicNanos());
    }
}
