package dev.ktrail.journal.checkpoint;

import dev.ktrail.format.fact.KernelModule;
import dev.ktrail.format.fact.ModuleTable;
import dev.ktrail.format.fact.ReadTime;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Keeps the fact that first listed each loaded module, so that its older pokes have names when they are replayed. */
final class Modules {
    private static final int MAX_EVENTS = 256;

    private final Map<Integer, Listed> loaded = new HashMap<>();
    /** Hits of the module tracepoints that no table reflects yet. */
    private final Deque<Kept> events = new ArrayDeque<>();

    private final Snapshots snapshots;
    private final Unloaded unloaded;

    /** Told of the text that went with a module. Later changes there are its successor's. */
    interface Unloaded {
        void text(long start, long end, long beforeNs);
    }

    private record Listed(KernelModule module, Kept fact) {}

    Modules(Snapshots snapshots, Unloaded unloaded) {
        this.snapshots = snapshots;
        this.unloaded = unloaded;
    }

    void found(Kept fact, List<KernelModule> modules, ReadTime read) {
        for (KernelModule module : modules) {
            if (loaded.putIfAbsent(module.loading(), new Listed(module, fact)) == null) {
                snapshots.moduleFound(module, read);
            }
        }
    }

    void listed(Kept fact, ModuleTable table) {
        found(fact, table.modules(), table.read());
        Set<Integer> gone = new HashSet<>(loaded.keySet());
        for (KernelModule module : table.modules()) {
            gone.remove(module.loading());
        }
        for (Integer loading : gone) {
            Listed listed = loaded.get(loading);
            // A module that was found after the table's read began need not be in it.
            if (listed != null && listed.fact.timeNs < table.read().fromNs()) {
                loaded.remove(loading);
                release(listed, table.read().fromNs());
            }
        }
        events.removeIf(event -> event.timeNs < table.read().fromNs());
    }

    void event(Kept sample) {
        events.add(sample);
        if (events.size() > MAX_EVENTS) {
            events.remove();
        }
    }

    void collect(Set<Kept> into) {
        into.addAll(events);
        for (Listed listed : loaded.values()) {
            into.add(listed.fact);
        }
    }

    /** A module's size includes its data, which newer kernels put elsewhere, so a neighbour ends the range. */
    private void release(Listed gone, long readNs) {
        KernelModule module = gone.module;
        snapshots.moduleGone(module);
        long end = module.address() + module.size();
        long beforeNs = readNs;
        for (Listed other : loaded.values()) {
            long start = other.module.address();
            if (start < end && start + other.module.size() > module.address()) {
                if (other.fact.timeNs > gone.fact.timeNs) {
                    beforeNs = Math.min(beforeNs, other.fact.timeNs);
                } else if (start > module.address()) {
                    end = start;
                }
            }
        }
        if (module.address() != 0) {
            unloaded.text(module.address() - 1, end, beforeNs);
        }
    }
}
