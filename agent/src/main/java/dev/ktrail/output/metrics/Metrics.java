package dev.ktrail.output.metrics;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.core.instrument.config.MeterFilter;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The Prometheus registry. Values are pulled by a scrape, so whoever counts never touches it, and nothing runs between
 * scrapes. A supplier must not wait for anything; null makes its series absent. Any thread may call.
 */
public final class Metrics {
    static final String CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8";

    /** Registers its meters, once: a MeterBinder for code that does not see Micrometer. */
    public interface Binder {
        void bindTo(Metrics metrics);
    }

    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private final Meters<Metrics> all = new Meters<>(registry);
    private final AtomicInteger omitted = new AtomicInteger();

    /** Starts with the build's, the process's and the JVM's metrics. */
    public Metrics(String version) {
        // Of this binder, only process_start_time_seconds is wanted.
        registry.config().meterFilter(MeterFilter.denyNameStartsWith("process.uptime"));
        new UptimeMetrics().bindTo(registry);
        new JvmReadings().bindTo(registry);
        ProcessReadings.bind(this);
        // Micrometer keeps the suffix of an info metric only if the name comes in its own, dotted, spelling.
        Gauge.builder("ktrail.build.info", () -> 1)
                .description("Always 1; the labels tell what is running.")
                .tags("version", version, "java_version", Runtime.version().toString())
                .register(registry);
        Gauge.builder("ktrail_series_omitted", omitted::get)
                .description("Series left out of this scrape because their family is full.")
                .register(registry);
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

    MeterRegistry registry() {
        return registry;
    }

    /** All metrics in Prometheus's text format. */
    public synchronized String scrape() {
        omitted.set(all.refresh(this));
        return registry.scrape(CONTENT_TYPE);
    }
}
