package dev.ktrail.output.metrics;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The known values of one family, for one scrape. */
public final class Rows {
    /** The most series of one family, however many names the kernel or a configuration comes up with. */
    static final int MAX_SERIES = 256;

    private final List<String> keys;
    private final Map<List<String>, Double> values = new HashMap<>();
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
        List<String> tags = List.of(labels);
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

    /** By their labels. */
    Map<List<String>, Double> values() {
        return values;
    }

    int omitted() {
        return omitted;
    }
}
