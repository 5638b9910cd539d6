package dev.ktrail.capture;

import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.EventDefinition;
import dev.ktrail.linux.PerfAttr;
import org.jspecify.annotations.Nullable;

/**
 * An event to open wherever it has to be.
 *
 * @param definition published with the event's ids, ahead of its samples
 */
public record EventSpec(
        PerfAttr attr,
        RecordStream stream,
        Reach reach,
        @Nullable String filter,
        @Nullable EventDefinition definition,
        @Nullable Hits hits) {

    /** Which tasks and CPUs an event is opened on. */
    public sealed interface Reach {
        /** Every task on every CPU, whatever the target. */
        record Machine() implements Reach {}

        /** The recording's target; on its threads if the event may be inherited, otherwise CPU-wide and sieved. */
        record OfTarget(boolean mayInherit) implements Reach {}

        /** One descriptor. Either part may be {@link PerfEvent#ANY}, but not both. */
        record Single(int tid, int cpu) implements Reach {}
    }
}
