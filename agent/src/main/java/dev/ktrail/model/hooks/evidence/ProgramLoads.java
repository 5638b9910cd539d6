package dev.ktrail.model.hooks.evidence;

import dev.ktrail.format.Recent;
import dev.ktrail.format.perf.BpfEvent;
import dev.ktrail.format.perf.Ksymbol;
import dev.ktrail.model.hooks.state.Actor;
import dev.ktrail.model.hooks.state.Origin;
import dev.ktrail.model.hooks.state.Program;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The BPF programs whose loading was recorded, and who loaded each. */
public final class ProgramLoads {
    private static final int MAX_PROGRAMS = 16_384;
    private static final int MAX_THREADS = 256;

    /**
     * @param symbol null unless it was compiled to machine code, which then starts at {@code code}
     * @param notable whether it is of a type that attaches where ktrail does not look
     */
    public record Load(long id, @Nullable String symbol, long code, Origin origin, boolean notable) {}

    private final LinkedHashMap<Long, Load> loads = new LinkedHashMap<>();
    private final Map<Long, Long> idsByCode = new HashMap<>();

    /** A program's first ksymbol is its main function's; those of its subprograms follow, then the event. */
    private final Recent<Integer, Ksymbol> announced = new Recent<>(MAX_THREADS);

    private final Recent<Long, Boolean> notable = new Recent<>(MAX_THREADS);

    public void announced(Ksymbol symbol, int tid) {
        if (announced.get(tid) == null) {
            announced.put(tid, symbol);
        }
    }

    /** Takes in a loading or an unloading, and returns the program. */
    public BpfProgram event(BpfEvent event, Origin origin, int tid) {
        Ksymbol symbol = announced.remove(tid);
        String name = symbol == null ? null : symbol.name();
        remove(event.programId());
        if (event.kind() == BpfEvent.LOAD) {
            put(new Load(
                    event.programId(),
                    name,
                    symbol == null ? 0 : symbol.address(),
                    origin,
                    isNotable(event.programId())));
        }
        return new BpfProgram(event.programId(), event.tag(), Program.nameOf(name));
    }

    public void put(Load load) {
        loads.put(load.id(), load);
        idsByCode.put(load.code(), load.id());
        if (loads.size() > MAX_PROGRAMS) {
            remove(loads.firstEntry().getKey());
        }
    }

    public boolean isNotable(long id) {
        Load load = loads.get(id);
        return notable.get(id) != null || (load != null && load.notable());
    }

    /** A reading is dated from its start, and so may come ahead of the loading. */
    public void markNotable(long id) {
        notable.put(id, true);
        loads.computeIfPresent(id, (_, load) -> new Load(id, load.symbol(), load.code(), load.origin(), true));
    }

    public @Nullable Load get(@Nullable Long id) {
        return id == null ? null : loads.get(id);
    }

    /** The program whose code starts there. */
    public Program at(long code, String symbol) {
        Load load = get(idsByCode.get(code));
        return new Program(load != null && symbol.equals(load.symbol()) ? load.id() : null, symbol, false);
    }

    /** Null unless the process has loaded exactly one that is still there. */
    public @Nullable Load onlyOneOf(Actor process) {
        List<Load> own = loads.values().stream()
                .filter(load -> process.isProcess(load.origin().by()))
                .limit(2)
                .toList();
        return own.size() == 1 ? own.getFirst() : null;
    }

    /** Oldest first. */
    public List<Load> all() {
        return List.copyOf(loads.values());
    }

    private void remove(long id) {
        Load load = loads.remove(id);
        if (load != null) {
            idsByCode.remove(load.code(), id);
        }
    }
}
