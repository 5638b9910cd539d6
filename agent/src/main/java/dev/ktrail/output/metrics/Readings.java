package dev.ktrail.output.metrics;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The values of one scrape. What is not put here is absent from it. */
public final class Readings {
    /** The most series of one family, however many names the kernel or a configuration comes up with. */
    static final int MAX_SERIES = 256;

    /** Reads current values. It runs on a request's thread, one scrape at a time, and must not wait for anything. */
    public interface Source {
        void read(Readings readings);
    }

    private final Map<Metric, Map<List<String>, Double>> families = new LinkedHashMap<>();
    private int omitted;

    Readings() {}

    /** Null is unknown, and leaves the series out. Values with equal labels add up. */
    public void put(Metric metric, @Nullable Number value, String... labels) {
        if (labels.length != metric.labels().size()) {
            throw new IllegalArgumentException(metric.name() + " takes the labels " + metric.labels());
        }
        if (value == null) {
            return;
        }
        Map<List<String>, Double> series = families.computeIfAbsent(metric, _ -> new LinkedHashMap<>());
        List<String> key = List.of(labels);
        if (series.size() < MAX_SERIES || series.containsKey(key)) {
            series.merge(key, value.doubleValue(), Double::sum);
        } else {
            omitted++;
        }
    }

    /** A gauge of 1 or 0. */
    public void flag(Metric metric, @Nullable Boolean value, String... labels) {
        put(metric, value == null ? null : (Integer) (value ? 1 : 0), labels);
    }

    Map<List<String>, Double> of(Metric metric) {
        return Objects.requireNonNullElse(families.get(metric), Map.of());
    }

    Iterable<Metric> metrics() {
        return families.keySet();
    }

    int omitted() {
        return omitted;
    }
}
