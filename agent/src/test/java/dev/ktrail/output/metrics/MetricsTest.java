package dev.ktrail.output.metrics;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.ktrail.testing.Scrape;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;

class MetricsTest {
    private static final List<String> PATCH = List.of("patch");

    private final Metrics metrics = new Metrics("1.2.3");

    @Test
    void anUnknownGaugeIsAbsentAndComesBack() {
        AtomicReference<Boolean> value = new AtomicReference<>();
        metrics.of(value::get).gauges("test_patches", "Help.", PATCH, (on, rows) -> rows.flag(on, "a"));
        assertThat(metrics.scrape()).doesNotContain("test_patches");
        value.set(false);
        assertThat(series()).containsEntry("test_patches{patch=\"a\"}", 0.0);
        value.set(null);
        assertThat(metrics.scrape()).doesNotContain("test_patches");
        value.set(true);
        assertThat(series()).containsEntry("test_patches{patch=\"a\"}", 1.0);
    }

    @Test
    void anUnknownCounterIsAbsentAndComesBack() {
        AtomicReference<Number> value = new AtomicReference<>(1);
        metrics.counter("test_hits_total", "Help.", value::get);
        assertThat(metrics.scrape()).contains("# TYPE test_hits_total counter\ntest_hits_total 1.0\n");
        value.set(null);
        assertThat(metrics.scrape()).doesNotContain("test_hits");
        value.set(3);
        assertThat(series()).containsEntry("test_hits_total", 3.0);
        value.set(Double.NaN);
        assertThat(metrics.scrape()).doesNotContain("test_hits");
    }

    @Test
    void aScrapeReadsOneSnapshotThroughTheSameMeters() {
        Meters<Integer> snapshots = metrics.of(new AtomicInteger()::incrementAndGet);
        snapshots.gauge("test_now", "Help.", n -> n).counter("test_scrapes_total", "Help.", n -> n);
        snapshots.map(n -> -n).gauge("test_negated", "Help.", n -> n);
        series();
        AtomicInteger removed = new AtomicInteger();
        metrics.registryOf("test_now").config().onMeterRemoved(_ -> removed.incrementAndGet());
        System.gc();
        assertThat(series())
                .containsEntry("test_now", 2.0)
                .containsEntry("test_scrapes_total", 2.0)
                .containsEntry("test_negated", -2.0)
                .doesNotContainValue(Double.NaN);
        assertThat(removed).hasValue(0);
    }

    @Test
    void theProcessHasItsReleasedFamiliesAndNoOthers() {
        assertThat(metrics.scrape()
                        .lines()
                        .filter(line -> line.startsWith("# TYPE "))
                        .map(line -> line.substring(7)))
                .containsExactlyInAnyOrder(
                        "jvm_gc_collection_seconds_total counter",
                        "jvm_gc_collections_total counter",
                        "jvm_memory_committed_bytes gauge",
                        "jvm_memory_max_bytes gauge",
                        "jvm_memory_used_bytes gauge",
                        "ktrail_build_info gauge",
                        "ktrail_series_omitted gauge",
                        "process_cpu_seconds_total counter",
                        "process_max_fds gauge",
                        "process_open_fds gauge",
                        "process_resident_anonymous_memory_bytes gauge",
                        "process_resident_memory_bytes gauge",
                        "process_start_time_seconds gauge",
                        "process_threads gauge");
    }

    @Test
    void everNewNamesLeaveTheSeriesBounded() {
        AtomicInteger name = new AtomicInteger();
        metrics.of(() -> name).gauges("test_patches", "Help.", PATCH, (_, rows) -> {
            for (int i = 0; i < 300; i++) {
                rows.put(1, "patch" + name.incrementAndGet());
            }
        });
        int first = series().size();
        int meters = metrics.registryOf("test_patches").getMeters().size();
        series();
        Map<String, Double> third = series();
        assertThat(third).hasSize(first).containsEntry("ktrail_series_omitted", 44.0);
        assertThat(third.keySet()).filteredOn(key -> key.startsWith("test_")).hasSize(256);
        assertThat(metrics.registryOf("test_patches").getMeters()).hasSize(meters);
    }

    @Test
    void aNameCannotBreakOutOfItsLabel() {
        metrics.of(() -> "a\"} 1\nforged{x=\"\\")
                .gauges("test_patches", "Help.", PATCH, (name, rows) -> rows.put(1, name));
        assertThat(metrics.scrape()).contains("test_patches{patch=\"a\\\"} 1\\nforged{x=\\\"\\\\\"} 1.0\n");
    }

    @Test
    void latenciesFallIntoFixedBucketsUntilTheirProbeGoes() {
        CallLatencies latencies = new CallLatencies(metrics);
        latencies.record("f", 1_000);
        latencies.record("f", 356_000);
        latencies.record("f", 60_000_000_000L);
        assertThat(series())
                .containsEntry("ktrail_probe_latency_seconds_bucket{probe=\"f\",le=\"1.0E-6\"}", 1.0)
                .containsEntry("ktrail_probe_latency_seconds_bucket{probe=\"f\",le=\"2.5E-4\"}", 1.0)
                .containsEntry("ktrail_probe_latency_seconds_bucket{probe=\"f\",le=\"5.0E-4\"}", 2.0)
                .containsEntry("ktrail_probe_latency_seconds_bucket{probe=\"f\",le=\"10.0\"}", 2.0)
                .containsEntry("ktrail_probe_latency_seconds_count{probe=\"f\"}", 3.0)
                .containsEntry("ktrail_probe_latency_seconds_sum{probe=\"f\"}", 60.000357);
        latencies.retain(Set.of("g"));
        assertThat(metrics.scrape()).doesNotContain("latency");
    }

    @Test
    void aProbeLabelHoldsNoPid() {
        assertThat(ProbeLabel.withoutPid("uprobe:/proc/4711/root/bin/app2:f"))
                .isEqualTo("uprobe:/proc/PID/root/bin/app2:f");
    }

    @Test
    void describesTheBuildAndTheProcess() {
        Map<String, Double> series = series();
        assertThat(series)
                .containsEntry("ktrail_build_info{java_version=\"" + Runtime.version() + "\",version=\"1.2.3\"}", 1.0)
                .containsKeys("process_cpu_seconds_total", "process_threads", "jvm_memory_used_bytes{area=\"heap\"}");
        assertThat(series.get("process_resident_anonymous_memory_bytes"))
                .isBetween(1e7, series.get("process_resident_memory_bytes"));
        assertThat(series.get("process_open_fds")).isBetween(3.0, series.get("process_max_fds"));
        assertThat(series.get("process_start_time_seconds"))
                .isCloseTo(ManagementFactory.getRuntimeMXBean().getStartTime() / 1e3, within(60.0));
    }

    private Map<String, Double> series() {
        return new Scrape(200, metrics.scrape()).series();
    }
}
