package dev.ktrail.model.calls;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.Event;
import dev.ktrail.decode.Frames;
import dev.ktrail.decode.Listener;
import dev.ktrail.decode.Location;
import dev.ktrail.decode.PerEvent;
import dev.ktrail.decode.Sample;
import dev.ktrail.format.fact.EventDefinition;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Counts each probe's hits by caller, and by the values of some arguments. */
public final class Breakdowns {
    /** For callers, and again for values. */
    private static final long BUDGET_BYTES = 32 << 20;

    /** The counts of one probe on one function. */
    public static final class Counts {
        private final Map<String, TopCounts<ArgumentValue>> values = new LinkedHashMap<>();
        private @Nullable TopCounts<Caller> callers;
        private boolean callersInferred;

        /** Null if its hits do not say who called. */
        public @Nullable TopCounts<Caller> callers() {
            return callers;
        }

        /** Whether they come from user stacks, which lack a caller whose callee has not set up a frame. */
        public boolean callersInferred() {
            return callersInferred;
        }

        /** By the argument's name. */
        public Map<String, TopCounts<ArgumentValue>> values() {
            return Collections.unmodifiableMap(values);
        }
    }

    private record Reader(String name, Function<Sample, @Nullable ArgumentValue> read) {}

    private final Context context;
    private final List<String> arguments;
    private final CountBudget callerBudget = new CountBudget(BUDGET_BYTES);
    private final CountBudget valueBudget;
    private final NameCache<Caller> callers;
    private final PerEvent<List<Reader>> readers = new PerEvent<>(this::readers);
    private final Map<ProbeStats, Counts> counts = new HashMap<>();
    private final Set<String> offered = new TreeSet<>();

    /** @param arguments the names to count by */
    public Breakdowns(Context context, List<String> arguments) {
        this(context, arguments, BUDGET_BYTES);
    }

    Breakdowns(Context context, List<String> arguments, long valueBytes) {
        this.context = context;
        this.arguments = arguments.stream().distinct().toList();
        valueBudget = new CountBudget(valueBytes);
        callers = new NameCache<>(context);
    }

    public Counts of(ProbeStats probe) {
        return counts.computeIfAbsent(probe, _ -> new Counts());
    }

    /** The names that the counted probes have values of. */
    public Set<String> offered() {
        return Collections.unmodifiableSet(offered);
    }

    Listener listener() {
        return callers;
    }

    void defined(Event event) {
        offered.addAll(ArgumentValue.readers(event).keySet());
    }

    void hit(ProbeStats probe, Sample sample, Event event) {
        if (sample.hasCaller()) {
            callersOf(probe).add(returnSite(sample));
        } else if (sample.hasStack() && isEntry(event.definition())) {
            callersOf(probe).add(secondFrame(sample));
            of(probe).callersInferred |= event.definition().kind() != EventDefinition.Kind.KPROBE;
        }
        if (!arguments.isEmpty()) {
            for (Reader reader : readers.get(event)) {
                of(probe)
                        .values
                        .computeIfAbsent(
                                reader.name,
                                _ -> new TopCounts<>(
                                        valueBudget, value -> value.text().length(), ArgumentValue.ORDER))
                        .add(reader.read.apply(sample));
            }
        }
    }

    /** A tracepoint's stack starts in the kernel's own machinery, at a depth that varies. */
    private static boolean isEntry(EventDefinition definition) {
        return switch (definition.kind()) {
            case KPROBE, UPROBE, USDT -> true;
            default -> false;
        };
    }

    private TopCounts<Caller> callersOf(ProbeStats probe) {
        Counts found = of(probe);
        if (found.callers == null) {
            found.callers = new TopCounts<>(callerBudget, _ -> 0, Comparator.comparing(Caller::describe));
        }
        return found.callers;
    }

    private @Nullable Caller returnSite(Sample sample) {
        long address = Frames.callerAddress(context, sample);
        return known(callers.get(
                sample, address, true, () -> Caller.at(Frames.returnSite(context, sample, address), address)));
    }

    private @Nullable Caller secondFrame(Sample sample) {
        long[] stack = sample.stack();
        if (stack.length < 2 || (stack[0] < 0) != (stack[1] < 0)) {
            return null;
        }
        return known(callers.get(
                sample, stack[1], true, () -> Caller.at(Frames.frame(context, sample, stack, 1), stack[1])));
    }

    /** A return probe puts a trampoline in the place of the caller. */
    private static @Nullable Caller known(Caller caller) {
        Location location = caller.location();
        return location != null && Frames.isReturnTrampoline(location) ? null : caller;
    }

    private List<Reader> readers(Event event) {
        Map<String, Function<Sample, @Nullable ArgumentValue>> all = ArgumentValue.readers(event);
        return arguments.stream()
                .filter(all::containsKey)
                .map(name -> new Reader(name, all.getOrDefault(name, _ -> null)))
                .toList();
    }
}
