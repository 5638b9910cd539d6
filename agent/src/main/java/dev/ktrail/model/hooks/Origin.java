package dev.ktrail.model.hooks;

import dev.ktrail.decode.Moment;
import org.jspecify.annotations.Nullable;

/**
 * When a change came to light, who made it, and how that is known.
 *
 * @param thread the thread that was running; null if no record showed the change
 * @param by whose doing it was
 */
public record Origin(
        Moment at, @Nullable Actor thread, @Nullable Actor by, Evidence evidence) {

    static Origin observed(Moment at, Actor thread) {
        return new Origin(at, thread, thread, Evidence.OBSERVED);
    }

    static Origin listed(Moment at, Evidence evidence) {
        return new Origin(at, null, null, evidence);
    }

    /** Null for what is older than the recording. */
    public @Nullable Moment since() {
        return evidence == Evidence.BASELINE ? null : at;
    }

    /** The same moment, laid at the door of whoever made a related change. */
    Origin probablyBy(@Nullable Origin related) {
        Actor suspect = related == null || evidence == Evidence.BASELINE ? null : related.by;
        return new Origin(at, thread, suspect == null ? null : suspect.asInferred(), evidence);
    }

    /** As the end of something. A kworker only finishes what was asked of it, most likely by whoever began it. */
    Origin ending(@Nullable Origin beginning) {
        return thread != null && thread.kernelThread() ? probablyBy(beginning) : this;
    }
}
