package dev.ktrail.output.metrics;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.Event;
import dev.ktrail.decode.Listener;
import dev.ktrail.decode.PerEvent;
import dev.ktrail.decode.Sample;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.fact.EventDefinition;
import dev.ktrail.model.calls.Call;
import dev.ktrail.model.calls.SampleListener;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** {@code ktrail_probe_latency_seconds}: the time from entry to return, under the return probe's label. */
public final class CallLatencies {
    /** A microsecond to ten seconds, in steps of 1, 2.5 and 5. Fixed, so that hosts can be summed. */
    private static final Duration[] BUCKETS = LongStream.iterate(1_000, decade -> decade * 10)
            .flatMap(decade -> LongStream.of(decade, decade * 5 / 2, decade * 5))
            .takeWhile(nanos -> nanos <= TimeUnit.SECONDS.toNanos(10))
            .mapToObj(Duration::ofNanos)
            .toArray(Duration[]::new);

    private final MeterRegistry registry;
    private final Map<String, Timer> timers = new ConcurrentHashMap<>();

    public CallLatencies(Metrics metrics) {
        this.registry = metrics.timers();
    }

    /** What feeds this from a decoder, on the decoder's thread. */
    public Listener listener(Context context) {
        PerEvent<String> labels = new PerEvent<>(event -> label(event.definition()));
        return new SampleListener(context, TimeRange.ALL, (Sample sample, @Nullable Call ended) -> {
            Event event = sample.event();
            if (ended != null && event != null) {
                record(labels.get(event), sample.record().timeNs() - ended.enteredNs());
            }
        });
    }

    /** Drops the histograms of all other probes. Any thread may call. */
    public void retain(Set<String> labels) {
        new HashMap<>(timers).forEach((label, timer) -> {
            if (!labels.contains(label)) {
                registry.remove(timer);
                timers.remove(label);
            }
        });
    }

    void record(String label, long nanos) {
        Timer timer = timers.get(label);
        if (timer == null) {
            if (timers.size() >= Rows.MAX_SERIES) {
                return;
            }
            timer = Timer.builder("ktrail.probe.latency")
                    .description("Time from a function's entry to its return, where both are probed.")
                    .tag("probe", label)
                    .serviceLevelObjectives(BUCKETS)
                    .register(registry);
            timers.put(label, timer);
        }
        timer.record(nanos, TimeUnit.NANOSECONDS);
    }

    private static String label(EventDefinition probe) {
        boolean byAddress =
                probe.kind() == EventDefinition.Kind.KRETPROBE && probe.probe().matches("(?i).*:0x\\p{XDigit}+");
        return ProbeLabel.withoutPid(
                byAddress ? "kretprobe:" + Objects.requireNonNullElse(probe.function(), "unknown") : probe.probe());
    }
}
