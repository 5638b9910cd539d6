package dev.ktrail.model.calls;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.Event;
import dev.ktrail.decode.Listener;
import dev.ktrail.decode.Location;
import dev.ktrail.decode.PerEvent;
import dev.ktrail.decode.Sample;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.EventDefinition;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.perf.PerfRecord;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Sums up a range's probe hits by probe, function and process. */
public final class HitStatistics implements SampleListener.Hits {
    private record Key(
            @Nullable String probe,
            @Nullable String function,
            @Nullable String demangled) {}

    private final Context context;
    private final HitFilter filter;
    private final @Nullable Breakdowns breakdowns;
    private final Map<Key, ProbeStats> probes = new LinkedHashMap<>();
    private final Map<String, ProbeStats> returnProbes = new HashMap<>();
    private final PerEvent<ProbeStats> byEvent = new PerEvent<>(event -> stats(event.definition()));

    public HitStatistics(Context context) {
        this(context, HitFilter.all(context), null);
    }

    /** @param breakdowns counts the same hits further */
    public HitStatistics(Context context, HitFilter filter, @Nullable Breakdowns breakdowns) {
        this.context = context;
        this.filter = filter;
        this.breakdowns = breakdowns;
    }

    /** What feeds this from a decoder. */
    public Listener listener(TimeRange range) {
        Listener names = breakdowns == null ? new Listener() {} : breakdowns.listener();
        return Listener.all(names, new SampleListener(context, range, filter, this), new Listener() {
            @Override
            public void fact(Fact fact) {
                if (fact instanceof EventDefinition definition && context.stream() == RecordStream.SAMPLES) {
                    defined(definition);
                }
            }
        });
    }

    /** Busiest first; a probe that was never hit is listed too. */
    public List<ProbeStats> probes() {
        return probes.values().stream()
                .sorted(Comparator.comparingLong(ProbeStats::hits).reversed())
                .toList();
    }

    @Override
    public void hit(Sample sample, @Nullable Call ended) {
        PerfRecord record = sample.record();
        ProbeStats stats = stats(sample);
        String comm = context.processes().comm(record.pid());
        stats.hit(record.pid(), comm != null ? comm : context.processes().comm(record.tid()));
        if (ended != null) {
            stats.returned(record.timeNs() - ended.enteredNs());
        }
        Event event = sample.event();
        if (breakdowns != null && event != null) {
            breakdowns.hit(stats, sample, event);
        }
    }

    @Override
    public void unmatched(Call call) {
        ProbeStats stats = returnProbes.get(call.entry().definition().pairKey());
        if (stats != null) {
            stats.unmatched();
        }
    }

    private void defined(EventDefinition definition) {
        if (definition.kind() == EventDefinition.Kind.FTRACE || !filter.accepts(definition)) {
            return;
        }
        if (breakdowns != null) {
            definition.ids().stream()
                    .limit(1)
                    .map(context.events()::byId)
                    .filter(Objects::nonNull)
                    .forEach(breakdowns::defined);
        }
        ProbeStats stats = stats(definition);
        String pairKey = definition.pairKey();
        if (pairKey != null && Event.isReturn(definition)) {
            returnProbes.put(pairKey, stats);
        }
    }

    private ProbeStats stats(Sample sample) {
        Event event = sample.event();
        if (event == null) {
            return stats(new Key(null, null, null));
        }
        if (event.definition().kind() != EventDefinition.Kind.FTRACE) {
            return byEvent.get(event);
        }
        Location function = context.kernelSymbols().resolve(sample.functionAddress());
        return stats(new Key(event.definition().probe(), function == null ? null : function.symbol(), null));
    }

    private ProbeStats stats(EventDefinition definition) {
        return stats(new Key(definition.probe(), definition.function(), definition.demangled()));
    }

    private ProbeStats stats(Key key) {
        return probes.computeIfAbsent(key, absent -> new ProbeStats(key.probe(), key.function(), key.demangled()));
    }
}
