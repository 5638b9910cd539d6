package dev.ktrail.format;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Gives a recording's batches, run after run, with marks often enough to bound a decoder's memory. */
public interface BatchSource extends AutoCloseable {

    /** The next batch, or null at the end. A following source waits for more instead of ending. */
    @Nullable
    Batch next();

    /** The same, but a source that follows a recorder also ends once it has waited that long. */
    default @Nullable Batch next(Duration patience) {
        return next();
    }

    /** The damage met so far. Where it cost records, a {@code damaged} gap is also among the batches. */
    List<Damage> damage();

    /** How much of the query has been read, from 0 to 1. */
    double progress();

    @Override
    void close();

    /**
     * Something unreadable.
     *
     * @param file relative to the recording
     * @param batches how many batches it cost, at least 1
     */
    record Damage(String file, String problem, long batches) {}
}
