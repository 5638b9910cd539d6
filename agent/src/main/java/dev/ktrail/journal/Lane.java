package dev.ktrail.journal;

import dev.ktrail.format.Batch;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.journal.checkpoint.Checkpoint;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** One stream of the run that is being written. It outlives its segments, and the store's failures. */
final class Lane {
    final RecordStream stream;
    final Checkpoint checkpoint;
    final Losses losses;
    final Ledger ledger = new Ledger();

    /** Null while the store is down. */
    @Nullable
    StreamWriter writer;

    int nextNumber;

    Lane(RecordStream stream, RunStarted run, LongConsumer lost) {
        this.stream = stream;
        this.checkpoint = new Checkpoint(stream, run);
        this.losses = new Losses(stream, lost);
    }

    StreamWriter open() {
        if (writer == null) {
            throw new IllegalStateException("the " + stream.label() + " stream has no open segment");
        }
        return writer;
    }

    void write(Batch batch) throws IOException {
        open().segment().check();
        if (batch instanceof Batch.Records records) {
            open().write(records);
        } else if (batch instanceof Batch.Note note) {
            open().write(note);
        }
        stored(batch);
    }

    void mark(long timeNs, long latestNs) throws IOException {
        open().segment().check();
        open().mark(timeNs, latestNs);
        stored(new Batch.Mark(timeNs));
    }

    /** Stores the gap, if one is open. A new segment counts only from its first mark, so {@link #settle} is apart. */
    List<Batch.Note> accountForLosses(long timeNs, long latestNs) throws IOException {
        List<Batch.Note> notes = new ArrayList<>();
        for (Fact fact : losses.account(Math.max(timeNs, latestNs))) {
            Batch.Note note = new Batch.Note(stream, timeNs, false, fact);
            open().segment().check();
            open().write(note);
            notes.add(note);
        }
        return notes;
    }

    /** Ends the loss that {@code account} tells of. */
    void settle(List<Batch.Note> account) {
        account.forEach(checkpoint::accept);
        account.forEach(this::stored);
        losses.close();
    }

    private void stored(Batch batch) {
        ledger.stored(batch, open().segment().tally().frames());
    }
}
