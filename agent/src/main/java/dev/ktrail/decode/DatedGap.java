package dev.ktrail.decode;

import dev.ktrail.format.fact.Gap;
import org.jspecify.annotations.Nullable;

/**
 * A gap on the wall clock.
 *
 * @param from null if it reaches back before anything known
 * @param to null while it is open
 */
public record DatedGap(
        Gap gap, @Nullable Moment from, @Nullable Moment to) {

    public boolean overlaps(TimeRange range) {
        return (from == null || from.wallNs() < range.untilNs()) && (to == null || to.wallNs() >= range.sinceNs());
    }
}
