package dev.ktrail.ship;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.DatedGap;
import dev.ktrail.decode.Moment;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.Batch;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.Recording;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.model.timeline.Timeline;
import dev.ktrail.query.Replay;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Tells what an earlier shipper has delivered. The recording is read again from before the cursor, which rebuilds the
 * same events at the same marks; in doubt, a message is sent twice.
 */
public final class Resumption {
    /** The longest that the timeline holds an event back. */
    static final long HOLD_NS = Timeline.toRead(new TimeRange(0, 0), false).untilNs();

    private final Set<String> earlierRuns;
    private final @Nullable Cursor cursor;
    /** The last mark of the present run whose messages are delivered. */
    private long deliveredNs = Long.MIN_VALUE;

    private Resumption(@Nullable Cursor cursor, Set<String> earlierRuns) {
        this.cursor = cursor;
        this.earlierRuns = earlierRuns;
    }

    /** Finds the runs that precede the cursor's. If that one is gone, so are they, and everything is new. */
    public static Resumption of(Recording recording, @Nullable Cursor cursor) {
        if (cursor == null) {
            return new Resumption(null, Set.of());
        }
        Set<String> runs = new HashSet<>();
        new Replay(recording).changesOnly().scan(batch -> {
            if (batch instanceof Batch.RunStart start) {
                runs.add(Cursor.name(start.run()));
            }
            return !(batch instanceof Batch.RunStart && runs.contains(cursor.run()));
        });
        return new Resumption(cursor, runs.remove(cursor.run()) ? runs : Set.of());
    }

    void runStarted(RunStarted run) {
        String name = Cursor.name(run);
        if (cursor != null && name.equals(cursor.run())) {
            deliveredNs = cursor.markNs();
        } else {
            deliveredNs = earlierRuns.contains(name) ? Long.MAX_VALUE : Long.MIN_VALUE;
        }
    }

    /** Whether the messages made on the way to the mark {@code markNs} of the present run are delivered. */
    boolean delivered(long markNs) {
        return markNs <= deliveredNs;
    }

    /** A loss that ends close to the cursor may have taken an event that was still held back there. */
    void heard(Gap gap) {
        if (gap.affects(RecordStream.CHANGES) && lostSince(gap, HOLD_NS)) {
            deliveredNs = Long.MIN_VALUE;
        }
    }

    /** Whether a gap that is told ahead of the cursor reaches past it, and may be news for all that. */
    boolean straddles(Gap gap) {
        return lostSince(gap, 0);
    }

    /** Only pruning and damage befall what is already stored. */
    private boolean lostSince(Gap gap, long marginNs) {
        Long toNs = gap.toNs();
        return (gap.reason() == Gap.Reason.PRUNED || gap.reason() == Gap.Reason.DAMAGED)
                && toNs != null
                && toNs + marginNs > deliveredNs;
    }

    /** What was pruned after it had been delivered is not missing from the destination. */
    DatedGap narrow(DatedGap dated, Context context) {
        Moment to = dated.to();
        Moment from = dated.from();
        if (cursor == null || dated.gap().reason() != Gap.Reason.PRUNED || to == null) {
            return dated;
        }
        if (Cursor.name(context.run()).equals(cursor.run())) {
            long fromNs = Math.min(cursor.markNs() - HOLD_NS, to.monoNs());
            return from != null && from.monoNs() >= fromNs
                    ? dated
                    : new DatedGap(dated.gap(), context.moment(fromNs), to);
        }
        if (from != null) {
            return dated;
        }
        long fromWallNs = Math.min(cursor.wallNs() - HOLD_NS, to.wallNs());
        return new DatedGap(dated.gap(), context.moment(to.monoNs() - (to.wallNs() - fromWallNs)), to);
    }
}
