package dev.ktrail.model.contents;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.Listener;
import dev.ktrail.decode.Moment;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.EventDefinition;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.RunEnded;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.format.perf.RecordType;
import dev.ktrail.model.calls.SampleListener;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What a recording holds: its runs, its probes and how many records of each type. */
public final class Contents implements Listener {
    private static final int KNOWN_TYPES = 64;

    /**
     * One recorder process.
     *
     * @param ended why it stopped; null if it was killed or is still running
     */
    public record Run(
            RunStarted started,
            Moment from,
            Moment to,
            @Nullable String ended) {}

    private final Context context;
    private final List<Run> runs = new ArrayList<>();
    private final Set<String> probes = new LinkedHashSet<>();
    private final long[] byType = new long[KNOWN_TYPES];
    private long samples;
    private @Nullable Moment from;
    private @Nullable String ended;

    public Contents(Context context) {
        this.context = context;
    }

    @Override
    public void runStarted(RunStarted run) {
        from = context.now();
        ended = null;
    }

    @Override
    public void record(PerfRecord record) {
        if (context.replaying()) {
            return;
        }
        int type = record.type();
        byType[type > 0 && type < KNOWN_TYPES ? type : 0]++;
        if (SampleListener.isHit(record, context)) {
            samples++;
        }
    }

    @Override
    public void fact(Fact fact) {
        if (fact instanceof RunEnded end) {
            ended = end.reason();
        } else if (fact instanceof EventDefinition definition && context.stream() == RecordStream.SAMPLES) {
            probes.add(definition.probe());
        }
    }

    @Override
    public void runFinished() {
        runs.add(new Run(context.run(), from == null ? context.now() : from, context.now(), ended));
    }

    /** Oldest first. */
    public List<Run> runs() {
        return List.copyOf(runs);
    }

    public List<String> probes() {
        return List.copyOf(probes);
    }

    /** Hits of the probes that the user asked for. */
    public long samples() {
        return samples;
    }

    /** Counts by the type names of {@code decode}; types that never occur are left out. */
    public Map<String, Long> records() {
        Map<String, Long> counts = new TreeMap<>();
        for (int type = 0; type < KNOWN_TYPES; type++) {
            counts.merge(RecordType.label(type), type == RecordType.SAMPLE ? samples : byType[type], Long::sum);
        }
        counts.put(RecordType.MODULE_EVENT_LABEL, byType[RecordType.SAMPLE] - samples);
        counts.values().removeIf(count -> count == 0);
        return counts;
    }
}
