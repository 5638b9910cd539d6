package dev.ktrail.decode;

import java.util.Map;
import java.util.WeakHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What a listener works out once for each event, and not for each sample. A value must not refer to its event. */
public final class PerEvent<T> {
    private final Map<Event, T> values = new WeakHashMap<>();
    private final Function<Event, T> compute;
    private @Nullable Event lastEvent;
    private @Nullable T last;

    public PerEvent(Function<Event, T> compute) {
        this.compute = compute;
    }

    public T get(Event event) {
        T value = last;
        if (value == null || !event.equals(lastEvent)) {
            value = values.get(event);
            if (value == null) {
                value = compute.apply(event);
                values.put(event, value);
            }
            lastEvent = event;
            last = value;
        }
        return value;
    }
}
