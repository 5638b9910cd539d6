package dev.ktrail.query;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.Listener;
import dev.ktrail.format.Batch;
import dev.ktrail.format.BatchSource;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.model.hooks.KernelModel;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Follows a recording for a listener that holds events back until later marks settle them. A killed recorder stores no
 * more marks. So a pass ends when the recording falls silent, which releases what is held; the next pass reads up to
 * that place with a new listener, and waits there. Each pass thus hears what a reading of the finished recording will.
 */
public final class Follower {
    /** A recorder stores a mark every four seconds, however idle it is. */
    private static final Duration SILENCE = Duration.ofSeconds(8);

    /** Where in a pass the listener is called. */
    enum Stage {
        /** An earlier pass heard this too. */
        AGAIN,
        NEW,
        /** The pass is ending, and releases what it held back. */
        ENDING
    }

    private record Run(@Nullable String bootId, long monoNs) {}

    /** So many batches past a mark of a run. */
    private record Place(Run run, long markNs, long batches) {
        boolean within(Place limit) {
            return run.equals(limit.run) && (markNs == limit.markNs ? batches <= limit.batches : markNs < limit.markNs);
        }
    }

    private static final Place START = new Place(new Run(null, Long.MIN_VALUE), Long.MIN_VALUE, 0);

    private final Replay replay;
    private final Set<Run> endedRuns = new HashSet<>();
    private Set<Run> endedEarlier = Set.of();
    private Place silentAt = START;
    private Place place = START;
    private Stage stage = Stage.NEW;
    private boolean fellSilent;

    public Follower(Replay replay) {
        this.replay = replay.following(true);
    }

    /** Makes one pass. Returns whether it ended at a silence, so that another is due. */
    public boolean pass(Context context, Listener listener) {
        return pass(context, listener, false);
    }

    /** The same for a model that must know who made each attachment, and whatever else listens. */
    boolean pass(KernelModel model, Listener listener) {
        return pass(model.context(), listener, true);
    }

    Stage stage() {
        return stage;
    }

    private boolean pass(Context context, Listener listener, boolean attachments) {
        place = START;
        replay.decode(context, listener, attachments, this::next);
        silentAt = place;
        endedEarlier = Set.copyOf(endedRuns);
        return fellSilent;
    }

    private @Nullable Batch next(BatchSource source) {
        boolean mayEnd = !place.equals(silentAt) && Recordings.outlivesItsWriter(replay.recording());
        Batch batch = mayEnd ? source.next(SILENCE) : source.next();
        if (batch == null) {
            stage = Stage.ENDING;
            fellSilent = mayEnd && !Thread.currentThread().isInterrupted();
            return null;
        }
        if (batch instanceof Batch.RunStart(RunStarted run)) {
            endedRuns.add(place.run());
            place = new Place(new Run(run.bootId(), run.monoNs()), Long.MIN_VALUE, 0);
        } else if (batch instanceof Batch.Mark mark) {
            place = new Place(place.run(), mark.timeNs(), 0);
        } else {
            place = new Place(place.run(), place.markNs(), place.batches() + 1);
        }
        stage = endedEarlier.contains(place.run()) || place.within(silentAt) ? Stage.AGAIN : Stage.NEW;
        return batch;
    }
}
