package dev.ktrail.output.metrics;

import java.util.List;

/**
 * A family of series.
 *
 * @param name as Prometheus shows it; a counter's, and only a counter's, ends in {@code _total}
 */
public record Metric(String name, String help, List<String> labels) {

    public static Metric of(String name, String help, String... labels) {
        return new Metric(name, help, List.of(labels));
    }

    boolean isCounter() {
        return name.endsWith("_total");
    }
}
