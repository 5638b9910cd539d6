package dev.ktrail.model.calls;

import dev.ktrail.decode.Event;
import dev.ktrail.decode.Listener;
import dev.ktrail.decode.Sample;
import dev.ktrail.format.Recent;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.EventDefinition;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.Gap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Finds the entry that belongs to a return. A call is known by its thread and its stack pointer, which at the return is
 * one slot above what it was at the entry. Unlike counting depth, that survives missed returns, longjmp, coroutines and
 * interrupts, besides recursion and migration.
 */
final class CallPairer implements Listener {
    /** Calls that may be open at once; beyond that the oldest counts as unmatched. */
    private static final int MAX_OPEN_CALLS = 1 << 15;

    private static final int RETURN_ADDRESS_BYTES = 8;

    private record Frame(String function, int tid, long stackPointer) {}

    private final Recent<Frame, Call> open = new Recent<>(MAX_OPEN_CALLS);
    private final Map<String, Set<String>> functionsByProbe = new HashMap<>();
    private final Consumer<Call> unmatched;

    /** {@code unmatched} hears of each entry whose return will not be seen. */
    CallPairer(Consumer<Call> unmatched) {
        this.unmatched = unmatched;
    }

    /** Takes every sample, in order, and returns the call that it ends, if any. */
    @Nullable
    Call observe(Sample sample, boolean wanted) {
        Event event = sample.event();
        String function = event == null ? null : event.definition().pairKey();
        if (event == null || function == null || !sample.hasRegister(Sample.REGISTER_SP)) {
            return null;
        }
        int tid = sample.record().tid();
        long stackPointer = sample.register(Sample.REGISTER_SP);
        if (event.isReturn()) {
            return open.remove(new Frame(function, tid, stackPointer - RETURN_ADDRESS_BYTES));
        }
        Call displaced = open.put(new Frame(function, tid, stackPointer), new Call(event, sample, wanted));
        // Two entry probes on one function, with different filters, both report the same call.
        if (displaced != null && displaced.entry().equals(event)) {
            unmatched.accept(displaced);
        }
        return null;
    }

    /** A gap can hide one call's return and the next one's entry, which would pair two different calls. */
    @Override
    public void fact(Fact fact) {
        if (fact instanceof Gap gap && gap.affects(RecordStream.SAMPLES)) {
            String probe = gap.probe();
            Set<String> functions = functionsByProbe.getOrDefault(probe, Set.of());
            open.removeIf(frame -> probe == null || functions.contains(frame.function()), unmatched);
        } else if (fact instanceof EventDefinition definition && definition.pairKey() != null) {
            functionsByProbe
                    .computeIfAbsent(definition.probe(), _ -> new HashSet<>())
                    .add(definition.pairKey());
        }
    }

    @Override
    public void runFinished() {
        open.removeIf(_ -> true, unmatched);
        functionsByProbe.clear();
    }
}
