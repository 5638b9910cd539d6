package dev.ktrail.journal.read;

import dev.ktrail.format.Batch;
import dev.ktrail.format.BatchSink;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.ModelState;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.format.fact.TextScan;
import dev.ktrail.journal.checkpoint.Checkpoint;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Spares a reader's model the changes between a segment's start and the last {@link ModelState} before the time that is
 * wanted. It puts in their place the checkpoint that a segment would have, had it begun right after that state.
 */
final class FastForward {
    /** Half of what a checkpoint lets wait, so that it never has to judge a record out of turn. */
    private static final int MAX_HELD = 100_000;

    private final Checkpoint checkpoint;
    private final long untilNs;

    /** What came since the latest state. */
    private final List<Batch> held = new ArrayList<>();

    private int heldItems;
    private Batch.@Nullable Mark mark;

    /** The mark that ends the checkpoint; null until a state has come. */
    private Batch.@Nullable Mark skippedTo;

    /** That of the state in the segment's own checkpoint. */
    private @Nullable Long missedNs;

    FastForward(RunStarted run, long untilNs) {
        this.checkpoint = new Checkpoint(RecordStream.CHANGES, run);
        this.untilNs = untilNs;
    }

    /** Takes the next batch, and returns whether it wants more. */
    boolean take(Batch batch) {
        switch (batch) {
            case Batch.Mark next -> {
                if (!held.isEmpty() && held.getLast() instanceof Batch.Mark) {
                    held.removeLast();
                }
                held.add(next);
                mark = next;
                return next.timeNs() < untilNs;
            }
            case Batch.Records records -> {
                held.add(records.copy());
                heldItems += records.count();
                return records.lastNs() < untilNs && heldItems < MAX_HELD;
            }
            case Batch.Note note -> {
                if (note.fact() instanceof ModelState state) {
                    if (note.checkpoint()) {
                        missedNs = state.missedNs();
                    } else if (note.timeNs() < untilNs && mark != null && knowsAll(state)) {
                        skipTo(note, mark);
                        return true;
                    }
                }
                held.add(note);
                return note.timeNs() < untilNs && ++heldItems < MAX_HELD && !isBreak(note);
            }
            case Batch.RunStart _ -> throw new IllegalStateException("each run is wound forward on its own");
        }
    }

    /** Gives what stands for all that was taken. */
    void release(BatchSink sink) {
        if (skippedTo != null) {
            checkpoint.replay(sink);
            sink.accept(skippedTo);
        }
        held.forEach(sink::accept);
    }

    private void skipTo(Batch.Note state, Batch.Mark latest) {
        checkpoint.accept(state);
        for (Batch batch : held) {
            if (!(batch instanceof Batch.Mark
                    || (batch instanceof Batch.Note note && note.fact() instanceof ModelState))) {
                checkpoint.accept(batch);
            }
        }
        checkpoint.accept(latest);
        skippedTo = latest;
        held.clear();
        heldItems = 0;
    }

    /** Whether it knows as much as a model that reads on from the segment's start. */
    private boolean knowsAll(ModelState state) {
        return Objects.equals(state.missedNs(), missedNs) && state.state().intact();
    }

    /** A checkpoint keeps only the latest gap of a kind. What was pruned before the segment is made up for by its own. */
    private boolean isBreak(Batch.Note note) {
        return note.fact() instanceof Gap gap
                && !note.checkpoint()
                && (TextScan.missesPokes(gap) || (gap.reason() == Gap.Reason.PRUNED && mark != null));
    }
}
