package dev.ktrail.model.calls;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.Event;
import dev.ktrail.decode.Listener;
import dev.ktrail.decode.Location;
import dev.ktrail.decode.PerEvent;
import dev.ktrail.decode.Sample;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.EventDefinition;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.symbols.Glob;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Picks records by process and hits by probe. Each list that is not empty must have a match. As a listener it learns
 * which probes the recording has.
 */
public final class HitFilter implements Listener {
    private static final int MAX_NAMES = 1 << 16;

    private final Context context;
    private final Set<Integer> pids;
    private final List<Glob> comms;
    private final List<Glob> probes;
    private final boolean everyThread;
    private final boolean everyProbe;
    private final PerEvent<Boolean> events = new PerEvent<>(event -> accepts(event.definition()));
    private final Set<Glob> matched = new HashSet<>();
    private final Set<String> recorded = new TreeSet<>();

    public HitFilter(Context context, Set<Integer> pids, List<Glob> comms, List<Glob> probes) {
        this.context = context;
        this.pids = pids;
        this.comms = comms;
        this.probes = probes;
        everyThread = pids.isEmpty() && comms.isEmpty();
        everyProbe = probes.isEmpty();
    }

    public static HitFilter all(Context context) {
        return new HitFilter(context, Set.of(), List.of(), List.of());
    }

    /** Whether a record that is no hit passes. */
    public boolean acceptsOther(PerfRecord record) {
        return everyProbe && acceptsThread(record);
    }

    /** A thread goes by its own name and by its process's, since {@code decode} shows one and {@code stats} the other. */
    boolean acceptsThread(PerfRecord record) {
        return everyThread
                || ((pids.isEmpty() || pids.contains(record.pid()))
                        && (comms.isEmpty() || isNamed(record.tid()) || isNamed(record.pid())));
    }

    private boolean isNamed(int tid) {
        String comm = context.processes().comm(tid);
        for (Glob glob : comms) {
            if (matches(glob, comm)) {
                return true;
            }
        }
        return false;
    }

    boolean acceptsProbe(Sample sample) {
        Event event = sample.event();
        if (everyProbe || event == null) {
            return everyProbe;
        }
        if (event.definition().kind() != EventDefinition.Kind.FTRACE) {
            return events.get(event);
        }
        // One event serves all of ftrace's functions.
        Location function = context.kernelSymbols().resolve(sample.functionAddress());
        boolean named = function != null && anyMatches(spellings(event.definition(), function.symbol()));
        return named || events.get(event);
    }

    boolean accepts(EventDefinition definition) {
        return everyProbe || anyMatches(spellings(definition, definition.function()));
    }

    private static List<String> spellings(EventDefinition definition, @Nullable String function) {
        String kind = definition.kind().name().toLowerCase(Locale.ROOT);
        boolean qualified =
                definition.kind() == EventDefinition.Kind.TRACEPOINT || definition.kind() == EventDefinition.Kind.USDT;
        String demangled = definition.demangled();
        return Stream.of(
                        definition.probe(),
                        function,
                        function == null ? null : kind + ":" + function,
                        function == null || !qualified ? null : function.substring(function.indexOf(':') + 1),
                        demangled,
                        demangled == null ? null : demangled.replaceFirst("\\([^()]*\\)( const)?$", ""))
                .filter(Objects::nonNull)
                .toList();
    }

    private boolean anyMatches(List<String> spellings) {
        boolean any = false;
        for (Glob glob : probes) {
            if (spellings.stream().anyMatch(name -> matches(glob, name))) {
                matched.add(glob);
                any = true;
            }
        }
        return any;
    }

    /** A probe as typed may hold brackets, and so may a thread's name. */
    private static boolean matches(Glob glob, @Nullable String name) {
        return name != null && (glob.matches(name) || glob.toString().equals(name));
    }

    @Override
    public void fact(Fact fact) {
        if (fact instanceof EventDefinition definition && context.stream() == RecordStream.SAMPLES) {
            anyMatches(spellings(definition, definition.function()));
            if (recorded.size() < MAX_NAMES) {
                recorded.add(definition.probe());
                recorded.add(Objects.requireNonNullElse(definition.name(), definition.probe()));
            }
        }
    }

    /** The patterns that no probe has matched so far. */
    public List<Glob> unmatched() {
        return probes.stream().filter(glob -> !matched.contains(glob)).toList();
    }

    /** The probes heard of so far, and their functions. */
    public Set<String> recorded() {
        return Collections.unmodifiableSet(recorded);
    }
}
