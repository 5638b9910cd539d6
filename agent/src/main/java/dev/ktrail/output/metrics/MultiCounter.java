package dev.ktrail.output.metrics;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.util.HashMap;
import java.util.Map;

/** What Micrometer's MultiGauge is for gauges: a FunctionCounter for each label set, for as long as that lasts. */
final class MultiCounter {
    private final MeterRegistry registry;
    private final String name;
    private final String help;
    private final Map<Tags, FunctionCounter> counters = new HashMap<>();

    MultiCounter(MeterRegistry registry, String name, String help) {
        this.registry = registry;
        this.name = name;
        this.help = help;
    }

    /** Takes the same {@code rows} each time: a counter goes on reading the one that it was made with. */
    void register(Rows rows) {
        counters.forEach((tags, counter) -> {
            if (!rows.tags().contains(tags)) {
                registry.remove(counter);
            }
        });
        counters.keySet().retainAll(rows.tags());
        for (Tags tags : rows.tags()) {
            counters.computeIfAbsent(
                    tags,
                    _ -> FunctionCounter.builder(name, rows, known -> known.value(tags))
                            .description(help)
                            .tags(tags)
                            .register(registry));
        }
    }
}
