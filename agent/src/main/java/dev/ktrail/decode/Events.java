package dev.ktrail.decode;

import dev.ktrail.format.Recent;
import dev.ktrail.format.fact.EventDefinition;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.RunStarted;
import org.jspecify.annotations.Nullable;

/** The present run's events, by the ids that their samples carry. */
public final class Events implements Listener {
    /** More than any descriptor limit allows at once. Each reopening of a probe brings new ids. */
    private static final int MAX_IDS = 1 << 20;

    private final Recent<Long, Event> byId = new Recent<>(MAX_IDS);
    private long lastId;
    private @Nullable Event last;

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
        last = null;
    }

    @Override
    public void fact(Fact fact) {
        if (fact instanceof EventDefinition definition) {
            Event event = new Event(definition);
            for (Long id : definition.ids()) {
                byId.put(id, event);
            }
            last = null;
        }
    }
}
