package dev.ktrail.output.export;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.Listener;
import dev.ktrail.decode.Moment;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.fact.RunStarted;
import org.jspecify.annotations.Nullable;

/**
 * A trace's one time axis. It is the first boot's monotonic clock, which other traces of that boot share and which,
 * unlike the wall clock, fits a JSON number to the nanosecond. Later boots follow at their distance on the wall clock.
 */
final class TraceClock implements Listener {
    private final Context context;
    private final TimeRange range;
    private @Nullable RunStarted previous;
    private @Nullable Moment zero;
    private long shiftNs;
    private long previousEndNs;

    TraceClock(Context context, TimeRange range) {
        this.context = context;
        this.range = range;
    }

    /** The wall-clock time of 0 on the axis; null before the first run. */
    @Nullable
    Moment zero() {
        return zero;
    }

    /** A monotonic time of the present run. */
    long of(long monoNs) {
        return monoNs + shiftNs;
    }

    /** The same, moved into the exported range. */
    long clipped(long monoNs) {
        long wallNs = context.wallNs(monoNs);
        return of(monoNs + (Math.clamp(wallNs, range.sinceNs(), range.untilNs()) - wallNs));
    }

    /** Whether any part of a stretch of the present run is exported. */
    boolean overlaps(long fromNs, long toNs) {
        return context.wallNs(fromNs) < range.untilNs() && context.wallNs(toNs) >= range.sinceNs();
    }

    @Override
    public void runStarted(RunStarted run) {
        if (zero == null) {
            zero = context.moment(0);
        } else if (previous != null && !previous.sameBoot(run)) {
            long byWall = zero.dated() && context.now().dated() ? context.wallNs(0) - zero.wallNs() : shiftNs;
            shiftNs = Math.max(byWall, previousEndNs - run.monoNs());
        }
        previous = run;
    }

    @Override
    public void runFinished() {
        previousEndNs = of(context.nowNs());
    }
}
