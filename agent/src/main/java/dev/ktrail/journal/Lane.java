package dev.ktrail.journal;

import dev.ktrail.format.Batch;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.journal.checkpoint.Checkpoint;
import java.io.IOException;
import java.nio.file.Files;
import org.jspecify.annotations.Nullable;

/** One stream of the run that is being written. It outlives its segments, and the store's failures. */
final class Lane {
    final RecordStream stream;
    final Checkpoint checkpoint;
    final Losses losses;

    /** Null while the store is down. */
    @Nullable
    StreamWriter writer;

    int nextNumber;

    Lane(RecordStream stream, RunStarted run) {
        this.stream = stream;
        this.checkpoint = new Checkpoint(stream, run);
        this.losses = new Losses(stream);
    }

    StreamWriter open() {
        if (writer == null) {
            throw new IllegalStateException("the " + stream.label() + " stream has no open segment");
        }
        return writer;
    }

    void write(Batch batch) throws IOException {
        open().segment().checkWritable();
        if (batch instanceof Batch.Records records) {
            open().write(records);
        } else if (batch instanceof Batch.Note note) {
            open().write(note);
        }
    }

    void mark(long timeNs, long latestNs) throws IOException {
        open().segment().checkWritable();
        open().mark(timeNs, latestNs);
    }

    /** Stores the gap, if one is open. */
    void accountForLosses(long timeNs, long latestNs) throws IOException {
        for (Fact fact : losses.account(Math.max(timeNs, latestNs))) {
            Batch.Note note = new Batch.Note(stream, timeNs, false, fact);
            checkpoint.accept(note);
            open().write(note);
        }
    }

    /** When the open segment began, if its file has been removed; else the end of time. */
    long removedSinceNs() {
        return writer == null || Files.exists(writer.name().queueFile())
                ? Long.MAX_VALUE
                : writer.segment().tally().extent().firstNs();
    }
}
