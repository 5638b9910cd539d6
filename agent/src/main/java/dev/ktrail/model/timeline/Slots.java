package dev.ktrail.model.timeline;

import java.util.ArrayDeque;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Keeps events in time order while some are still being worked out. */
final class Slots {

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

    private final ArrayDeque<Slot> slots = new ArrayDeque<>();
    private final Consumer<TimelineEvent> events;

    Slots(Consumer<TimelineEvent> events) {
        this.events = events;
    }

    Slot reserve() {
        Slot slot = new Slot();
        slots.add(slot);
        return slot;
    }

    void add(TimelineEvent event) {
        reserve().decide(event);
    }

    /** Hands on everything ahead of the first undecided place. */
    void release() {
        while (!slots.isEmpty() && slots.getFirst().decided) {
            TimelineEvent event = slots.removeFirst().event;
            if (event != null) {
                events.accept(event);
            }
        }
    }
}
