package dev.ktrail.decode;

import dev.ktrail.format.Recent;
import dev.ktrail.format.fact.EventDefinition;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.RunStarted;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** The present run's events, by the ids that their samples carry. */
public final class Events implements Listener {
    /** More than any descriptor limit allows at once. */
    private static final int MAX_IDS = 1 << 20;

    private static final int MAX_EVENTS = 1 << 16;
    /** Each reopening of a probe brings new ids. The last samples of the old ones may follow its definition. */
    private static final int OPENINGS_KEPT = 4;

    private final Recent<Long, Event> byId = new Recent<>(MAX_IDS);
    /** By the definition less its ids; the oldest first. */
    private final Recent<EventDefinition, Queue<Opening>> openings = new Recent<>(MAX_EVENTS);

    private long lastId;
    private @Nullable Event last;

    private record Opening(Event event, List<Long> ids) {}

    Events() {}

    /** Null if the definition was lost. */
    public @Nullable Event byId(long id) {
        if (last == null || id != lastId) {
            lastId = id;
            last = byId.get(id);
        }
        return last;
    }

    @Override
    public void runStarted(RunStarted run) {
        byId.clear();
        openings.clear();
        last = null;
    }

    @Override
    public void fact(Fact fact) {
        if (fact instanceof EventDefinition definition) {
            Event event = new Event(definition);
            for (Long id : definition.ids()) {
                byId.put(id, event);
            }
            EventDefinition key = definition.opened(definition.attr(), List.of());
            Queue<Opening> kept = Objects.requireNonNullElseGet(openings.get(key), ArrayDeque::new);
            openings.put(key, kept);
            kept.add(new Opening(event, definition.ids()));
            if (kept.size() > OPENINGS_KEPT) {
                retire(kept.remove());
            }
            last = null;
        }
    }

    /** An id that a later definition lists again stays. */
    private void retire(Opening opening) {
        for (Long id : opening.ids()) {
            if (opening.event().equals(byId.get(id))) {
                byId.remove(id);
            }
        }
    }
}
