package dev.ktrail.output.metrics;

import io.micrometer.core.instrument.Tags;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The known values of one family, for one scrape. */
public final class Rows {
    /** The most series of one family, however many names the kernel or a configuration comes up with. */
    static final int MAX_SERIES = 256;

    private final List<String> keys;
    private final Map<Tags, Double> values = new HashMap<>();
    private int omitted;

    Rows(List<String> keys) {
        this.keys = keys;
    }

    /** Null is unknown, and leaves the series out. Values with equal labels add up. */
    public void put(@Nullable Number value, String... labels) {
        if (labels.length != keys.size()) {
            throw new IllegalArgumentException(List.of(labels) + " does not fit the labels " + keys);
        }
        if (value == null || Double.isNaN(value.doubleValue())) {
            return;
        }
        Tags tags = Tags.empty();
        for (int i = 0; i < labels.length; i++) {
            tags = tags.and(keys.get(i), labels[i]);
        }
        if (values.size() < MAX_SERIES || values.containsKey(tags)) {
            values.merge(tags, value.doubleValue(), Double::sum);
        } else {
            omitted++;
        }
    }

    /** A value of 1 or 0. */
    public void flag(@Nullable Boolean value, String... labels) {
        put(value == null ? null : (Integer) (value ? 1 : 0), labels);
    }

    void clear() {
        values.clear();
        omitted = 0;
    }

    Set<Tags> tags() {
        return values.keySet();
    }

    double value(Tags tags) {
        return values.getOrDefault(tags, Double.NaN);
    }

    int omitted() {
        return omitted;
    }
}
