package dev.ktrail.model.hooks.state;

import dev.ktrail.decode.Moment;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * When a change came to light, who made it, and how that is known.
 *
 * @param thread the thread that was running; null if no record showed the change
 * @param by whose doing it was
 * @param dated false if {@code at} says nothing of when it happened
 * @param duringGap whether it was found by comparing the two sides of a gap
 */
public record Origin(
        Moment at, @Nullable Actor thread, @Nullable Actor by, Evidence evidence, boolean dated, boolean duringGap) {
    public static Origin observed(Moment at, Actor thread) {
        return new Origin(at, thread, thread, Evidence.OBSERVED, true, false);
    }

    public static Origin inferred(Moment at, boolean duringGap) {
        return new Origin(at, null, null, Evidence.INFERRED, true, duringGap);
    }

    public static Origin baseline(Moment at) {
        return new Origin(at, null, null, Evidence.BASELINE, false, false);
    }

    public long monoNs() {
        return at.monoNs();
    }

    public @Nullable Moment since() {
        return dated ? at : null;
    }

    /** The same moment, laid at the door of whoever made a related change. */
    public Origin probablyBy(@Nullable Actor suspect) {
        return new Origin(at, thread, suspect == null ? null : suspect.asInferred(), evidence, dated, duringGap);
    }

    /** For what had happened by the time of this record, but was not the record's doing. */
    public Origin orEarlier() {
        return new Origin(at, thread, null, Evidence.INFERRED, dated, duringGap);
    }

    /** As the end of something. A kworker only finishes what was asked of it, most likely by {@code asker}. */
    public Origin ending(@Nullable Actor asker) {
        return thread != null && thread.kernelThread() ? probablyBy(asker) : this;
    }

    public Origin withActors(UnaryOperator<Actor> change) {
        return new Origin(
                at,
                thread == null ? null : change.apply(thread),
                by == null ? null : change.apply(by),
                evidence,
                dated,
                duringGap);
    }

    public Origin movedTo(Moment other) {
        return new Origin(other, thread, by, evidence, dated, duringGap);
    }
}
