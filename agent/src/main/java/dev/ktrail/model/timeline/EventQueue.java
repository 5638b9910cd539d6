package dev.ktrail.model.timeline;

import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Keeps events in time order while some are still being worked out. */
final class EventQueue {

    /** A place in the order. */
    static final class Slot {
        private boolean decided;
        private @Nullable TimelineEvent event;

        /** Null leaves the place empty. */
        void decide(@Nullable TimelineEvent outcome) {
            decided = true;
            event = outcome;
        }
    }

    private final ArrayDeque<Slot> queue = new ArrayDeque<>();
    private final Consumer<TimelineEvent> events;

    private Map<String, Integer> ids = new HashMap<>();
    private long idsNs;

    EventQueue(Consumer<TimelineEvent> events) {
        this.events = events;
    }

    Slot reserve() {
        Slot slot = new Slot();
        queue.add(slot);
        return slot;
    }

    void add(TimelineEvent event) {
        reserve().decide(event);
    }

    /** Hands on everything ahead of the first undecided place. */
    void release() {
        while (!queue.isEmpty() && queue.getFirst().decided) {
            TimelineEvent event = queue.removeFirst().event;
            if (event != null) {
                events.accept(unique(event));
            }
        }
    }

    /** Names repeat, so what one reading of the kernel found may not differ by name. */
    private TimelineEvent unique(TimelineEvent event) {
        if (event.at().monoNs() != idsNs) {
            idsNs = event.at().monoNs();
            ids = new HashMap<>();
        }
        int nth = ids.merge(event.id(), 1, Integer::sum);
        return nth == 1 ? event : event.numbered(nth);
    }
}
