package dev.ktrail.bench;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.Decoder;
import dev.ktrail.format.Batch;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.RunEnded;
import dev.ktrail.journal.JournalSettings;
import dev.ktrail.journal.JournalWriter;
import dev.ktrail.model.hooks.Capture;
import dev.ktrail.model.hooks.KernelModel;
import dev.ktrail.model.hooks.ModelSaver;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Plays a {@link BusyHost} for some days of one boot, through the recorder's journal and model, as fast as they go. */
final class HistoryWriter {
    /** Enough to fill several segments, and what checkpoints keep of identities. */
    static final int DAYS = 5;

    static final int ROUNDS_A_DAY = 216;

    private static final long ROUND_NS = Duration.ofDays(1).toNanos() / ROUNDS_A_DAY;
    private static final int ROUNDS = DAYS * ROUNDS_A_DAY;

    /** From one boot to the next. */
    static final long SPAN_NS = ROUNDS * ROUND_NS + Duration.ofMinutes(15).toNanos();

    /** The drain's marks, of which the journal stores some. */
    private static final long BUSY_MARK_NS = 200_000_000;

    private static final long IDLE_MARK_NS = 1_000_000_000;
    private static final long LINGER_NS = 3_000_000_000L;

    private final BusyHost host;
    private final KernelModel model = new KernelModel(new Context());
    private final Decoder decoder = new Decoder(model.context(), model);
    private final List<Fact> conclusions = new ArrayList<>();
    private long markNs;
    private long latestNs;

    HistoryWriter(BusyHost host) {
        this.host = host;
        new ModelSaver(model, conclusions::add);
    }

    /** The wall-clock time at which a round has everything attached; the last round is 0. */
    static long peakWallNs(BusyHost host, int roundsAgo) {
        return endWallNs(host) - (roundsAgo + 1) * ROUND_NS + host.peakNs() - host.roundNs();
    }

    static long endWallNs(BusyHost host) {
        return host.run().wallNs() - host.run().monoNs() + host.roundNs() + ROUNDS * ROUND_NS;
    }

    /** The model hears all of it, from the start. */
    KernelModel model() {
        return model;
    }

    void write(Path recording) {
        try (JournalWriter journal = JournalWriter.open(JournalSettings.of(recording))) {
            markNs = latestNs = host.run().monoNs();
            feed(journal, new Batch.RunStart(host.run()));
            host.start().forEach(batch -> play(journal, batch));
            for (int round = 0; round < ROUNDS; round++) {
                host.round(round, round * ROUND_NS).forEach(batch -> play(journal, batch));
            }
            play(journal, note(host.roundNs() + ROUNDS * ROUND_NS, new RunEnded("SIGTERM")));
        }
        decoder.finish();
    }

    /** Marks stay a second behind, since a fact can be dated back. */
    private void play(JournalWriter journal, Batch batch) {
        long timeNs = Capture.timeNs(batch);
        while (timeNs - markNs > IDLE_MARK_NS + BUSY_MARK_NS) {
            markNs += markNs - latestNs < LINGER_NS ? BUSY_MARK_NS : IDLE_MARK_NS;
            feed(journal, new Batch.Mark(markNs));
            conclusions.forEach(fact -> journal.accept(note(markNs, fact)));
            conclusions.clear();
        }
        latestNs = Math.max(latestNs, timeNs);
        feed(journal, batch);
    }

    private void feed(JournalWriter journal, Batch batch) {
        journal.accept(batch);
        decoder.accept(batch);
    }

    private static Batch note(long timeNs, Fact fact) {
        return new Batch.Note(RecordStream.CHANGES, timeNs, false, fact);
    }
}
