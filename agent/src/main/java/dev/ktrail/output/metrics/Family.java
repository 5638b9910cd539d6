package dev.ktrail.output.metrics;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/**
 * The series of one metric, and their text. Most do not change between two scrapes, so each family has a registry to
 * itself, which is asked for its text only when one has.
 */
final class Family {
    enum Kind {
        GAUGE,
        COUNTER
    }

    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private final Kind kind;
    private final String name;
    private final String help;
    private final List<String> keys;
    private final Map<List<String>, Meter> meters = new HashMap<>();
    private Map<List<String>, Double> values = Map.of();
    private String text = "";

    Family(Kind kind, String name, String help, List<String> keys) {
        this.kind = kind;
        this.name = name;
        this.help = help;
        this.keys = keys;
    }

    String name() {
        return name;
    }

    String text() {
        return text;
    }

    Rows newRows() {
        return new Rows(keys);
    }

    /** A meter can only say NaN, so one whose value is unknown is removed. */
    void show(Rows rows) {
        if (rows.values().equals(values)) {
            return;
        }
        values = rows.values();
        if (!values.keySet().equals(meters.keySet())) {
            meters.forEach((labels, meter) -> {
                if (!values.containsKey(labels)) {
                    registry.remove(meter);
                }
            });
            meters.keySet().retainAll(values.keySet());
            values.keySet().forEach(labels -> meters.computeIfAbsent(labels, this::register));
        }
        text = registry.scrape(Metrics.CONTENT_TYPE);
    }

    MeterRegistry registry() {
        return registry;
    }

    private Meter register(List<String> labels) {
        List<Tag> tags = IntStream.range(0, keys.size())
                .mapToObj(index -> Tag.of(keys.get(index), labels.get(index)))
                .toList();
        ToDoubleFunction<Family> value = family -> family.values.getOrDefault(labels, Double.NaN);
        return switch (kind) {
            case GAUGE ->
                Gauge.builder(name, this, value).description(help).tags(tags).register(registry);
            case COUNTER ->
                FunctionCounter.builder(name, this, value)
                        .description(help)
                        .tags(tags)
                        .register(registry);
        };
    }
}
