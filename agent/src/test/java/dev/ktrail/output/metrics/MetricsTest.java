package dev.ktrail.output.metrics;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.ktrail.testing.Scrape;
import java.lang.management.ManagementFactory;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;

class MetricsTest {
    private static final Metric GAUGE = Metric.of("test_patches", "Help.", "patch");

    private final Metrics metrics = new Metrics("1.2.3");

    @Test
    void anUnknownGaugeIsAbsentAndComesBack() {
        AtomicReference<Boolean> value = new AtomicReference<>();
        metrics.add(readings -> readings.flag(GAUGE, value.get(), "a"));
        assertThat(metrics.scrape()).doesNotContain("test_patches");
        value.set(false);
        assertThat(series()).containsEntry("test_patches{patch=\"a\"}", 0.0);
        value.set(null);
        assertThat(metrics.scrape()).doesNotContain("test_patches");
        value.set(true);
        assertThat(series()).containsEntry("test_patches{patch=\"a\"}", 1.0);
    }

    @Test
    void everNewNamesLeaveTheSeriesBounded() {
        AtomicInteger name = new AtomicInteger();
        metrics.add(readings -> {
            for (int i = 0; i < 300; i++) {
                readings.put(GAUGE, 1, "patch" + name.incrementAndGet());
            }
        });
        int first = series().size();
        int meters = metrics.registry().getMeters().size();
        series();
        Map<String, Double> third = series();
        assertThat(third).hasSize(first).containsEntry("ktrail_series_omitted", 44.0);
        assertThat(third.keySet()).filteredOn(key -> key.startsWith("test_")).hasSize(256);
        assertThat(metrics.registry().getMeters()).hasSize(meters);
    }

    @Test
    void aNameCannotBreakOutOfItsLabel() {
        metrics.add(readings -> readings.put(GAUGE, 1, "a\"} 1\nforged{x=\"\\"));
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
