package dev.ktrail.output.metrics;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * A Prometheus registry whose values are pulled: each scrape asks the sources, and adds and removes meters to match.
 * Whoever counts therefore never touches the registry, and nothing runs between scrapes. Any thread may call.
 */
public final class Metrics {
    static final String CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8";

    private static final Metric BUILD =
            Metric.of("ktrail_build_info", "Always 1; the labels tell what is running.", "version", "java_version");
    private static final Metric OMITTED =
            Metric.of("ktrail_series_omitted", "Series left out of this scrape because their family is full.");

    private record Series(Metric metric, List<String> labels) {}

    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private final List<Readings.Source> sources = new CopyOnWriteArrayList<>();

    // Guarded by this.
    private final Map<Series, Meter> meters = new HashMap<>();
    private Readings current = new Readings();

    /** Starts with the build's, the process's and the JVM's metrics. */
    public Metrics(String version) {
        add(readings -> readings.put(BUILD, 1, version, Runtime.version().toString()));
        add(new ProcessReadings());
    }

    public void add(Readings.Source source) {
        sources.add(source);
    }

    MeterRegistry registry() {
        return registry;
    }

    /** All metrics in Prometheus's text format. */
    public synchronized String scrape() {
        Readings readings = new Readings();
        sources.forEach(source -> source.read(readings));
        readings.put(OMITTED, readings.omitted());
        current = readings;
        removeVanished();
        for (Metric metric : readings.metrics()) {
            for (List<String> labels : readings.of(metric).keySet()) {
                meters.computeIfAbsent(new Series(metric, labels), this::register);
            }
        }
        return registry.scrape(CONTENT_TYPE);
    }

    private void removeVanished() {
        for (Iterator<Map.Entry<Series, Meter>> all = meters.entrySet().iterator(); all.hasNext(); ) {
            Map.Entry<Series, Meter> meter = all.next();
            if (!current.of(meter.getKey().metric()).containsKey(meter.getKey().labels())) {
                registry.remove(meter.getValue());
                all.remove();
            }
        }
    }

    private Meter register(Series series) {
        Metric metric = series.metric();
        Tags tags = Tags.empty();
        for (int i = 0; i < series.labels().size(); i++) {
            tags = tags.and(metric.labels().get(i), series.labels().get(i));
        }
        // Micrometer keeps the suffix of an info metric only if the name comes in its own, dotted, spelling.
        String name = metric.name().replace('_', '.');
        return metric.isCounter()
                ? FunctionCounter.builder(name, series, this::value)
                        .description(metric.help())
                        .tags(tags)
                        .register(registry)
                : Gauge.builder(name, series, this::value)
                        .description(metric.help())
                        .tags(tags)
                        .register(registry);
    }

    private double value(Series series) {
        return current.of(series.metric()).getOrDefault(series.labels(), Double.NaN);
    }
}
