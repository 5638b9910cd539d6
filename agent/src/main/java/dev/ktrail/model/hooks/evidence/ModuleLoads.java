package dev.ktrail.model.hooks.evidence;

import dev.ktrail.decode.KernelSymbols;
import dev.ktrail.format.fact.KernelModule;
import dev.ktrail.format.fact.ModuleTable;
import dev.ktrail.model.hooks.state.Actor;
import dev.ktrail.model.hooks.state.Origin;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The modules that are loaded, and who loaded each. */
public final class ModuleLoads {
    private static final int MAX_MODULES = 4096;
    private static final long NOT_YET = Long.MAX_VALUE;

    /**
     * @param origin null for one that is older than the recording
     * @param inode with {@code address}, tells two loadings apart; either may be unknown
     * @param liveNs when it was first listed as having finished its init function
     */
    public record Load(
            String name,
            @Nullable Origin origin,
            long address,
            @Nullable Long inode,
            long liveNs) {}

    private final Map<String, Load> loads = new TreeMap<>();

    public void loaded(String name, Origin origin) {
        put(new Load(name, origin, 0, null, NOT_YET));
    }

    public void unloaded(String name) {
        loads.remove(name);
    }

    public boolean has(String name) {
        return loads.containsKey(name);
    }

    public void put(Load load) {
        if (loads.size() < MAX_MODULES || loads.containsKey(load.name())) {
            loads.put(load.name(), load);
        }
    }

    /** How a listing differs from what is known: first those that went, then those that came. */
    public List<KernelSymbols.ModuleChange> differences(ModuleTable table) {
        Set<String> gone = new TreeSet<>(loads.keySet());
        List<KernelSymbols.ModuleChange> came = new ArrayList<>();
        for (KernelModule module : table.modules()) {
            Load known = loads.get(module.name());
            if (known != null && isSame(known, module)) {
                gone.remove(module.name());
            } else {
                came.add(KernelSymbols.ModuleChange.inferred(module.name(), true));
            }
        }
        return Stream.concat(gone.stream().map(name -> KernelSymbols.ModuleChange.inferred(name, false)), came.stream())
                .toList();
    }

    private static boolean isSame(Load known, KernelModule module) {
        return (known.address() == 0 || module.address() == 0 || known.address() == module.address())
                && (known.inode() == null
                        || module.inode() == null
                        || known.inode().equals(module.inode()));
    }

    /** @param first whether it is the first listing, which tells of modules that are older than the recording */
    public void listed(ModuleTable table, boolean first) {
        for (KernelModule module : table.modules()) {
            Load known = loads.get(module.name());
            Origin origin = known == null ? null : known.origin();
            // A listing that began before a loading's record may be of the loading before.
            if (known == null
                    ? first
                    : origin == null
                            || origin.thread() == null
                            || origin.monoNs() <= table.read().fromNs()) {
                long liveNs = Math.min(
                        known == null ? NOT_YET : known.liveNs(),
                        module.settled() ? table.read().toNs() : NOT_YET);
                put(new Load(module.name(), origin, module.address(), module.inode(), liveNs));
            }
        }
    }

    public @Nullable Actor loader(@Nullable String name) {
        Load load = name == null ? null : loads.get(name);
        return load == null || load.origin() == null ? null : load.origin().by();
    }

    /** Its loader, if its init function may have run at or after that time. */
    public @Nullable Actor initialiser(@Nullable String name, long sinceNs) {
        Load load = name == null ? null : loads.get(name);
        return load != null && load.liveNs() >= sinceNs ? loader(name) : null;
    }

    /** By name. */
    public List<Load> all() {
        return List.copyOf(loads.values());
    }
}
