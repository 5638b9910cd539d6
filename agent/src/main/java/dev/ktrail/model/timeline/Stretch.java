package dev.ktrail.model.timeline;

import dev.ktrail.decode.TimeRange;
import dev.ktrail.model.hooks.state.Origin;
import org.jspecify.annotations.Nullable;

/**
 * How long something held, as far as is known by the end of a range. It is not cut to the range's start.
 *
 * @param start if it is not dated, the thing is older than that
 */
public record Stretch(Origin start, Origin end, Ending ending) {
    /** Why nothing is said of the time after {@code end}. */
    public enum Ending {
        /** It still held when the range ended, or the last run within it. */
        STANDS,
        ENDED,
        /** The attachment went on with another callback. */
        REDIRECTED,
        /** It may have gone on, as when one of two like attachments left, and which is unknown. */
        LOST_TRACK,
        /** It held when its run ended, and the next run does not know it for the same. */
        RUN_ENDED
    }

    public boolean stands() {
        return ending == Ending.STANDS;
    }

    /** Null unless both its start and its end are known. */
    public @Nullable Long durationNs() {
        return start.dated() && ending == Ending.ENDED ? end.monoNs() - start.monoNs() : null;
    }

    public boolean overlaps(TimeRange range) {
        return start.at().wallNs() < range.untilNs() && (stands() || end.at().wallNs() >= range.sinceNs());
    }
}
