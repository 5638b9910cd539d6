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
import org.jspecify.annotations.Nullable;

/** Sums up a range's probe hits by probe, function and process. */
public final class HitStatistics implements SampleListener.Hits {
    private record Key(@Nullable String probe, @Nullable String function) {}

    private final Context context;
    private final Map<Key, ProbeStats> probes = new LinkedHashMap<>();
    private final Map<String, ProbeStats> returnProbes = new HashMap<>();
    private final PerEvent<ProbeStats> byEvent = new PerEvent<>(event -> stats(event.definition()));

    public HitStatistics(Context context) {
        this.context = context;
    }

    /** What feeds this from a decoder. */
    public Listener listener(TimeRange range) {
        return Listener.all(new SampleListener(context, range, this), new Listener() {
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
    }

    @Override
    public void unmatched(Call call) {
        ProbeStats stats = returnProbes.get(call.entry().definition().pairKey());
        if (stats != null) {
            stats.unmatched();
        }
    }

    private void defined(EventDefinition definition) {
        if (definition.kind() == EventDefinition.Kind.FTRACE) {
            return;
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
            return stats(new Key(null, null));
        }
        if (event.definition().kind() != EventDefinition.Kind.FTRACE) {
            return byEvent.get(event);
        }
        Location function = context.kernelSymbols().resolve(sample.functionAddress());
        return stats(new Key(event.definition().probe(), function == null ? null : function.symbol()));
    }

    private ProbeStats stats(EventDefinition definition) {
        return stats(new Key(definition.probe(), definition.function()));
    }

    private ProbeStats stats(Key key) {
        return probes.computeIfAbsent(key, absent -> new ProbeStats(key.probe(), key.function()));
    }
}
