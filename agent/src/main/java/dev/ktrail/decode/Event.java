package dev.ktrail.decode;

import dev.ktrail.format.fact.EventDefinition;
import dev.ktrail.format.perf.SampleLayout;

/** An event's definition, parsed once. Compared by identity, so it serves as a cheap key. */
public final class Event {
    private final EventDefinition definition;
    private final SampleLayout layout;

    Event(EventDefinition definition) {
        this.definition = definition;
        this.layout = SampleLayout.of(definition.attr());
    }

    public EventDefinition definition() {
        return definition;
    }

    public SampleLayout layout() {
        return layout;
    }

    public boolean isReturn() {
        return definition.kind() == EventDefinition.Kind.KRETPROBE
                || definition.kind() == EventDefinition.Kind.URETPROBE;
    }
}
