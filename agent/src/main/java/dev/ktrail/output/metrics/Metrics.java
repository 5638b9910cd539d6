package dev.ktrail.output.metrics;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * All metrics of a process. Values are pulled by a scrape, so whoever counts never touches it, and nothing runs between
 * scrapes. A supplier must not wait for anything; null makes its series absent. Any thread may call.
 */
public final class Metrics {
    static final String CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8";

    /** Registers its meters, once: a MeterBinder for code that does not see Micrometer. */
    public interface Binder {
        void bindTo(Metrics metrics);
    }

    private final Map<String, Family> families = new ConcurrentSkipListMap<>();
    private final PrometheusMeterRegistry timers = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private final Meters<Metrics> all = new Meters<>(this::enrol);
    private final Meters<Integer> omissions = new Meters<>(this::enrol);

    /** Starts with the build's, the process's and the JVM's metrics. */
    public Metrics(String version) {
        JvmReadings.bind(this);
        ProcessReadings.bind(this);
        // Micrometer keeps the suffix of an info metric only if the name comes in its own, dotted, spelling.
        String java = Runtime.version().toString();
        all.gauges(
                "ktrail.build.info",
                "Always 1; the labels tell what is running.",
                List.of("version", "java_version"),
                (_, rows) -> rows.put(1, version, java));
        omissions.gauge(
                "ktrail_series_omitted",
                "Series left out of this scrape because their family is full.",
                count -> count);
    }

    private void enrol(Family family) {
        families.put(family.name(), family);
    }

    public void add(Binder binder) {
        binder.bindTo(this);
    }

    /** For meters that have labels or must agree: a scrape calls {@code snapshot} once for them all. */
    public <S> Meters<S> of(Supplier<? extends @Nullable S> snapshot) {
        return all.<S>map(_ -> snapshot.get());
    }

    public void gauge(String name, String help, Supplier<@Nullable Number> value) {
        all.gauge(name, help, _ -> value.get());
    }

    /** A gauge of 1 or 0. */
    public void flag(String name, String help, Supplier<@Nullable Boolean> value) {
        all.flag(name, help, _ -> value.get());
    }

    public void counter(String name, String help, Supplier<@Nullable Number> value) {
        all.counter(name, help, _ -> value.get());
    }

    /** For meters that are told of each event, and not read at a scrape. */
    MeterRegistry timers() {
        return timers;
    }

    MeterRegistry registryOf(String family) {
        return Objects.requireNonNull(families.get(family)).registry();
    }

    /** All metrics in Prometheus's text format. */
    public synchronized String scrape() {
        omissions.refresh(all.refresh(this));
        StringBuilder text = new StringBuilder();
        families.values().forEach(family -> text.append(family.text()));
        return text.append(timers.getMeters().isEmpty() ? "" : timers.scrape(CONTENT_TYPE))
                .toString();
    }
}
