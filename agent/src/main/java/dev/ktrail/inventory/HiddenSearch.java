package dev.ktrail.inventory;

import dev.ktrail.format.fact.KernelModule;
import dev.ktrail.inventory.tables.UnlistedModules;
import dev.ktrail.symbols.SymbolListing.Extent;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Finds the modules that are in the kernel but not in /proc/modules. No two of the kernel's tables can be read at one
 * moment, and that file skips a line if a module goes between two reads of it, so one disagreement proves nothing.
 */
final class HiddenSearch {
    /** How many further listings must lack a module, each between two sightings of it elsewhere. */
    private static final int ROUNDS = 4;

    private static final long PAUSE_NS = 10_000_000;
    private static final long IDLE_INTERVAL_NS = 60_000_000_000L;

    /** How long a module of which there is no trace may be missing, before its {@code module_free} is overdue. */
    private static final long OVERDUE_NS = 3_000_000_000L;

    /** What can be told of a hidden module without the list. */
    record Sighting(@Nullable Long inode, @Nullable Extent text, String taints) {}

    /** @param undecided missing from the listing, but neither known to be hidden nor to be gone */
    record Outcome(Map<String, Sighting> hidden, Set<String> undecided) {
        static final Outcome NOTHING = new Outcome(Map.of(), Set.of());
    }

    /** Where a module shows. Either part tells one loading from the next. */
    private record Trace(@Nullable Long inode, UnlistedModules.@Nullable Entry entry) {
        static final Trace NONE = new Trace(null, null);

        Trace sharedWith(Trace later) {
            return new Trace(
                    inode != null && inode.equals(later.inode) ? inode : null,
                    entry != null && entry.equals(later.entry) ? entry : null);
        }
    }

    private record Absence(long seenNs, long missedNs) {}

    private final ModuleWatch watch;
    private final ModuleFolders folders;
    private final Supplier<List<UnlistedModules.Entry>> tables;
    private final Signals signals;
    private final LongSupplier clock;
    private Map<String, Absence> absences = Map.of();
    private long searchDueNs = Long.MIN_VALUE;

    HiddenSearch(
            ModuleWatch watch,
            ModuleFolders folders,
            Supplier<List<UnlistedModules.Entry>> tables,
            Signals signals,
            LongSupplier clock) {
        this.watch = watch;
        this.folders = folders;
        this.tables = tables;
        this.signals = signals;
        this.clock = clock;
    }

    /**
     * To be called before the listing is accepted.
     *
     * @param fromNs when its read began
     * @param stirred whether records say that modules have come or gone
     */
    Outcome judge(ModuleWatch.Listing listing, long fromNs, boolean stirred) {
        if (!listing.provided()) {
            return Outcome.NOTHING;
        }
        ModuleLedger ledger = signals.modules();
        Set<String> listed = listing.names();
        // One that is listed as loading can still fail before module_load, and then has no module_free either.
        listing.live().forEach(name -> ledger.seen(name, fromNs));
        Map<String, KernelModule> missing = watch.present().stream()
                .filter(module -> !listed.contains(module.name()))
                .collect(Collectors.toMap(KernelModule::name, module -> module));
        Outcome outcome = new Outcome(new TreeMap<>(), new HashSet<>());
        if (stirred || !missing.isEmpty() || !absences.isEmpty() || fromNs >= searchDueNs) {
            searchDueNs = fromNs + IDLE_INTERVAL_NS;
            followTraces(listed, missing, outcome);
            outcome.hidden().keySet().forEach(name -> ledger.seen(name, fromNs));
        }
        awaitUnloadings(listed, missing, fromNs, outcome);
        return outcome;
    }

    /** Whether a listing that is as before needs no judging. */
    boolean isAtRest(long nowNs) {
        return absences.isEmpty() && nowNs < searchDueNs;
    }

    private void followTraces(Set<String> listed, Map<String, KernelModule> missing, Outcome outcome) {
        Map<String, Trace> suspects = traces(listed);
        Set<String> traced = new HashSet<>(suspects.keySet());
        for (int round = 0; round < ROUNDS && !suspects.isEmpty(); round++) {
            if (round > 0) {
                LockSupport.parkNanos(PAUSE_NS);
            }
            ModuleWatch.Listing again = watch.list();
            Map<String, Trace> later = again == null ? Map.of() : traces(again.names());
            suspects.replaceAll((name, trace) -> trace.sharedWith(later.getOrDefault(name, Trace.NONE)));
            suspects.values().removeIf(Trace.NONE::equals);
        }
        suspects.forEach((name, trace) -> outcome.hidden().put(name, sighting(name, trace)));
        // The listing skipped it, or it has come back since.
        traced.stream()
                .filter(name -> missing.containsKey(name) && !suspects.containsKey(name))
                .forEach(outcome.undecided()::add);
    }

    private Map<String, Trace> traces(Set<String> listed) {
        Map<String, Trace> traces = new HashMap<>();
        for (String name : folders.names()) {
            Long inode = listed.contains(name) || !folders.isLoadable(name) ? null : folders.inode(name);
            if (inode != null) {
                traces.put(name, new Trace(inode, null));
            }
        }
        for (UnlistedModules.Entry entry : tables.get()) {
            if (!listed.contains(entry.name())) {
                Long inode = traces.getOrDefault(entry.name(), Trace.NONE).inode();
                traces.put(entry.name(), new Trace(inode, entry));
            }
        }
        return traces;
    }

    private Sighting sighting(String name, Trace trace) {
        UnlistedModules.Entry entry = trace.entry();
        Extent text = entry != null ? new Extent(entry.text(), entry.text() + entry.textBytes()) : folders.text(name);
        return new Sighting(trace.inode(), text, trace.inode() == null ? "" : folders.taints(name));
    }

    /** Those that left no trace. The sample of an unloading comes before the module leaves the list, but is read later. */
    private void awaitUnloadings(Set<String> listed, Map<String, KernelModule> missing, long fromNs, Outcome outcome) {
        ModuleLedger ledger = signals.modules();
        long nowNs = clock.getAsLong();
        long drainedNs = ledger.drainedNs();
        Map<String, Absence> next = new HashMap<>();
        ledger.loaded().forEach((name, seenNs) -> {
            if (listed.contains(name) || outcome.hidden().containsKey(name) || seenNs >= fromNs) {
                return;
            }
            KernelModule known = missing.get(name);
            Absence earlier = absences.get(name);
            Absence absence = earlier != null && earlier.seenNs() == seenNs ? earlier : new Absence(seenNs, nowNs);
            boolean covered = signals.uncoveredCpus().isEmpty() && !ledger.burstSince(seenNs);
            boolean overdue = fromNs - absence.missedNs() >= OVERDUE_NS && drainedNs > absence.missedNs();
            if (!outcome.undecided().contains(name) && ((known != null && known.hidden()) || (covered && overdue))) {
                outcome.hidden().put(name, new Sighting(null, null, ""));
            } else if (covered) {
                next.put(name, absence);
                outcome.undecided().add(name);
            }
        });
        absences = next;
    }
}
