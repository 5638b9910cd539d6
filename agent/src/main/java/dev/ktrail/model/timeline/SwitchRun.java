package dev.ktrail.model.timeline;

import dev.ktrail.decode.Location;
import dev.ktrail.model.hooks.evidence.Poke;
import dev.ktrail.model.hooks.evidence.PokeKind;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The pokes that hook nothing, by one thread in quick succession. */
final class SwitchRun implements OpenEvent {
    private static final int MAX_NAMES = 16;
    /** Beyond this many the run is cut, which bounds its memory. */
    private static final int MAX_POKES = 200_000;

    private static final String KEY_PREFIX = "__SCT__";
    /** One tracepoint serves the events of all system calls' entries, and one their exits. */
    private static final Set<String> SYSTEM_CALLS = Set.of("sys_enter", "sys_exit");

    /** Tracers and trace events switch these on to record process names, or to follow the function graph. */
    private static final Set<String> TRACING_MACHINERY = Set.of("sched_switch", "sched_wakeup", "sched_wakeup_new");

    /** @param classified whether it takes switches, or else the pokes that fit no kind */
    record Key(int tid, boolean classified) {}

    private final EventQueue.Slot slot;
    private final Poke first;
    private final long firstNs;
    private Set<Long> flipped = new HashSet<>();
    private final Set<String> tracepoints = new LinkedHashSet<>();
    private final Set<String> unexplained = new HashSet<>();
    private final Set<String> keys = new LinkedHashSet<>();
    private Set<String> functions = new LinkedHashSet<>();
    private long lastNs;
    private int pokes;
    private int jumpLabels;
    private int staticCalls;
    private boolean enables;
    private boolean disables;
    private boolean livepatching;
    private boolean besideHook;
    private boolean live;
    private boolean sealed;

    SwitchRun(EventQueue.Slot slot, Poke first, long nowNs) {
        this.slot = slot;
        this.first = first;
        this.firstNs = nowNs;
    }

    /** A jump label that flips back belongs to the next action. */
    boolean takes(Poke poke, long nowNs) {
        return !sealed
                && nowNs - lastNs < QUIET_NS
                && pokes < MAX_POKES
                && nowNs - firstNs < MAX_NS
                && !flipped.contains(poke.address());
    }

    /** Its thread changed a hook or a module at about the same time. */
    void besideHook() {
        besideHook = true;
    }

    /** Its thread attached something to a tracepoint, or detached it. */
    void hooked(String tracepoint) {
        besideHook |= unexplained.removeIf(
                name -> tracepoint.equals(name) || (SYSTEM_CALLS.contains(name) && tracepoint.startsWith(name + "_")));
    }

    void add(Poke poke, long nowNs, boolean replayed) {
        lastNs = nowNs;
        live |= !replayed;
        pokes++;
        if (poke.kind() == PokeKind.STATIC_CALL) {
            staticCalls++;
            livepatching |= is(poke.before().location(), "klp_cond_resched")
                    || is(poke.after().location(), "klp_cond_resched");
        } else if (poke.kind() != PokeKind.UNCLASSIFIED) {
            jumpLabels++;
            flipped.add(poke.address());
            enables |= poke.enables();
            disables |= poke.disables();
        }
        Location location = poke.location();
        String symbol = location == null ? null : location.symbol();
        if (symbol == null) {
            return;
        }
        String tracepoint = poke.tracepoint();
        if (tracepoint != null) {
            tracepoints.add(tracepoint);
            unexplained.add(tracepoint);
        } else if (symbol.startsWith(KEY_PREFIX)) {
            keys.add(symbol.substring(KEY_PREFIX.length()));
        } else {
            functions.add(symbol);
        }
    }

    @Override
    public long deadlineNs() {
        // A tracer switches these on first, and may take a while to get to its sites.
        boolean awaitsHook = !besideHook && !tracepoints.isEmpty() && TRACING_MACHINERY.containsAll(tracepoints);
        // Only a later reading shows who is on a system call's event.
        return lastNs + (awaitsHook || !Collections.disjoint(unexplained, SYSTEM_CALLS) ? PATIENT_NS : QUIET_NS);
    }

    @Override
    public void seal() {
        sealed = true;
        boolean classified = first.kind() != PokeKind.UNCLASSIFIED;
        // A livepatch's transition redirects every cond_resched, and back: thousands of pokes on Linux 6.12.
        boolean supporting = classified && (besideHook || livepatching) && TRACING_MACHINERY.containsAll(unexplained);
        Detail detail = new Detail.Switch(
                classified,
                first.address(),
                first.location(),
                pokes,
                jumpLabels,
                staticCalls,
                enables == disables ? null : enables,
                tracepoints.size(),
                tracepoints.stream().limit(MAX_NAMES).toList(),
                keys.stream().limit(MAX_NAMES).toList(),
                List.copyOf(functions));
        slot.decide(live ? TimelineEvent.of(first.origin(), "", supporting, detail) : null);
        flipped = Set.of();
        functions = Set.of();
    }

    private static boolean is(@Nullable Location location, String symbol) {
        return location != null && symbol.equals(location.symbol());
    }
}
