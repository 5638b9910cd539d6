package dev.ktrail.decode;

import dev.ktrail.format.Blob;
import dev.ktrail.format.Recent;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.KernelModule;
import dev.ktrail.format.fact.ModuleTable;
import dev.ktrail.format.fact.ModulesFound;
import dev.ktrail.format.fact.ModulesOverdue;
import dev.ktrail.format.fact.ReadTime;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.format.perf.RecordType;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Follows modules, which emit no KSYMBOL. Tracepoints say exactly when one comes and goes; listings say where it is,
 * and are older than the moment at which they take effect, so a tracepoint since a listing's read overrules it.
 *
 * <p>A new module is dated back to before its first pokes, and with it all that were found by the same read. But each may
 * lie where the one before had its init code, so they take effect one at a time.
 */
final class KernelModules {
    private static final int MAX_REMEMBERED = 4096;

    private final Context context;
    private final Sample sample = new Sample();
    /** Oldest first. */
    private final List<LoadedModule> modules = new ArrayList<>();

    /** Those whose tracepoint is still to come, in the order of loading. */
    private final List<LoadedModule> expected = new ArrayList<>();

    private final TreeMap<Long, LoadedModule> byAddress = new TreeMap<>();
    /** The modules whose loading has been told, with the time. */
    private final Map<String, Long> loadedNs = new TreeMap<>();

    private final Recent<String, Long> freedNs = new Recent<>(MAX_REMEMBERED);
    /** A listing can go on calling one hidden until the recorder has read the sample of its unloading. */
    private final Recent<String, LoadedModule> freedHidden = new Recent<>(MAX_REMEMBERED);

    private List<KernelSymbols.ModuleChange> changes = List.of();
    private boolean listed;
    private long overdueNs = Long.MIN_VALUE;

    KernelModules(Context context) {
        this.context = context;
    }

    Collection<LoadedModule> all() {
        return Collections.unmodifiableCollection(modules);
    }

    /** Samples of the other streams never come here, and must not see the changes of the record before. */
    List<KernelSymbols.ModuleChange> changes() {
        return context.stream() == RecordStream.CHANGES ? changes : List.of();
    }

    /** Init code is freed with no record, and only a timely listing tells that another module has taken its place. */
    @Nullable
    LoadedModule at(long address) {
        LoadedModule module = listedAt(address);
        return module == null || module.lastSeenLoadingBefore(overdueNs) ? null : module;
    }

    private @Nullable LoadedModule listedAt(long address) {
        Map.Entry<Long, LoadedModule> nearest = byAddress.floorEntry(address);
        LoadedModule spanning = nearest != null && nearest.getValue().spans(address) ? nearest.getValue() : null;
        if (address >= 0 || (spanning != null && spanning.surelyHolds(address))) {
            return spanning;
        }
        for (LoadedModule module : modules.reversed()) {
            if (module.hasDataOnPageOf(address)) {
                return module;
            }
        }
        // Otherwise a guard page or the module's own data follows its code.
        return spanning != null
                        && spanning.mayRunInto(address)
                        && !context.kernelSymbols().packsModuleCode()
                ? spanning
                : null;
    }

    boolean startsBetween(long after, long upTo) {
        Long start = byAddress.floorKey(upTo);
        return start != null && start > after;
    }

    void clear() {
        modules.clear();
        expected.clear();
        byAddress.clear();
        loadedNs.clear();
        freedNs.clear();
        freedHidden.clear();
        changes = List.of();
        listed = false;
        overdueNs = Long.MIN_VALUE;
    }

    void record(PerfRecord record) {
        changes = List.of();
        expectNoLonger(module -> module.liveNs() <= context.nowNs());
        if (record.type() != RecordType.SAMPLE || context.stream() != RecordStream.CHANGES) {
            return;
        }
        sample.moveTo(record, context.events());
        KernelSymbols.ModuleChange change = ModuleTracepoints.read(sample);
        if (change == null) {
            return;
        }
        changes = List.of(change);
        if (change.loaded()) {
            loadedNs.put(change.name(), context.nowNs());
            expected.stream()
                    .filter(module -> module.name().equals(change.name()))
                    .findFirst()
                    .ifPresent(loaded -> expectNoLonger(module -> module == loaded));
            return;
        }
        loadedNs.remove(change.name());
        freedNs.put(change.name(), context.nowNs());
        modules.stream()
                .filter(module -> module.hidden() && module.name().equals(change.name()))
                .forEach(module -> freedHidden.put(module.name(), module));
        // One that was found after this moment is the next loading, dated back.
        modules.removeIf(module -> module.name().equals(change.name())
                && (module.foundNs() <= context.nowNs() || !expected.contains(module)));
        index();
    }

    void fact(Fact fact) {
        changes = List.of();
        expectNoLonger(module -> module.liveNs() <= context.nowNs());
        if (fact instanceof ModulesFound found) {
            add(found.modules(), found.read());
            index();
        } else if (fact instanceof ModulesOverdue overdue) {
            overdueNs = overdue.sinceNs();
        } else if (fact instanceof ModuleTable table) {
            modules.removeIf(module -> module.foundNs() <= table.read().fromNs() && !lists(table, module));
            add(table.modules(), table.read());
            index();
            List<KernelSymbols.ModuleChange> inferred = infer(table);
            changes = listed ? inferred : List.of();
            listed = true;
        }
    }

    private void expectNoLonger(Predicate<LoadedModule> arrived) {
        if (!expected.isEmpty() && expected.removeIf(arrived)) {
            index();
        }
    }

    private static boolean lists(ModuleTable table, LoadedModule module) {
        for (KernelModule listedModule : table.modules()) {
            if (module.is(listedModule)) {
                return true;
            }
        }
        return false;
    }

    private void add(List<KernelModule> listedModules, ReadTime read) {
        Map<Blob, LoadedModule.Lines> lines = new HashMap<>();
        for (KernelModule module : listedModules) {
            LoadedModule known = find(module);
            LoadedModule.Lines shared = lines.computeIfAbsent(module.kallsyms(), LoadedModule.Lines::new);
            if (known != null) {
                known.update(module, shared, read.fromNs());
            } else if (!freedSince(module, read)) {
                LoadedModule found = new LoadedModule(module, shared, read.fromNs());
                boolean announced = loadedNs.containsKey(module.name())
                        && modules.stream().noneMatch(other -> other.name().equals(module.name()));
                modules.add(found);
                if (listed && found.liveNs() > context.nowNs() && !announced) {
                    expected.add(found);
                }
            }
        }
        expected.sort(Comparator.comparingLong(LoadedModule::foundNs).thenComparingLong(LoadedModule::order));
    }

    private @Nullable LoadedModule find(KernelModule module) {
        for (LoadedModule known : modules) {
            if (known.is(module)) {
                return known;
            }
        }
        return null;
    }

    /** A module stays listed for a moment after its tracepoint. */
    private boolean freedSince(KernelModule module, ReadTime read) {
        LoadedModule hidden = freedHidden.get(module.name());
        if (hidden != null && hidden.is(module)) {
            return true;
        }
        Long timeNs = freedNs.get(module.name());
        return timeNs != null
                && (timeNs >= read.fromNs()
                        || (module.state().equals("Unloading") && !loadedNs.containsKey(module.name())));
    }

    private List<KernelSymbols.ModuleChange> infer(ModuleTable table) {
        List<KernelSymbols.ModuleChange> inferred = new ArrayList<>();
        Set<String> names = new HashSet<>();
        for (KernelModule module : table.modules()) {
            names.add(module.name());
        }
        for (Map.Entry<String, Long> loaded : new TreeMap<>(loadedNs).entrySet()) {
            if (!names.contains(loaded.getKey())
                    && loaded.getValue() < table.read().fromNs()) {
                loadedNs.remove(loaded.getKey());
                inferred.add(KernelSymbols.ModuleChange.inferred(loaded.getKey(), false));
            }
        }
        for (KernelModule module : table.modules()) {
            if (module.settled() && !loadedNs.containsKey(module.name()) && !freedSince(module, table.read())) {
                loadedNs.put(module.name(), table.read().fromNs());
                inferred.add(KernelSymbols.ModuleChange.inferred(module.name(), true));
            }
        }
        return inferred;
    }

    /** Of two at one address, the older is still there and the newer is dated back. */
    private void index() {
        byAddress.clear();
        expected.retainAll(modules);
        for (LoadedModule module : modules) {
            if (expected.indexOf(module) <= 0) {
                byAddress.putIfAbsent(module.address(), module);
            }
        }
    }
}
