package dev.ktrail.daemon;

import dev.ktrail.capture.Handoff;
import dev.ktrail.format.Batch;
import dev.ktrail.format.BatchSink;
import dev.ktrail.journal.JournalWriter;
import java.util.function.Consumer;
import java.util.function.Function;

/** The thread that empties the hand-off into the journal and then into the live decoder, so that both see the same. */
final class Writer {
    private final Handoff handoff;
    private final JournalWriter journal;
    private final LiveDecoder live;
    private final Thread thread;

    /** @param annotating wraps the final sink in those that add facts to the batches that pass */
    Writer(
            Handoff handoff,
            JournalWriter journal,
            LiveDecoder live,
            Function<BatchSink, BatchSink> annotating,
            Consumer<Throwable> onFailure) {
        this.handoff = handoff;
        this.journal = journal;
        this.live = live;
        BatchSink sink = annotating.apply(this::store);
        thread = Thread.ofPlatform().name("ktrail-write").daemon().start(() -> {
            try (journal) {
                handoff.deliverTo(sink);
            } catch (InterruptedException | RuntimeException | Error e) {
                onFailure.accept(e);
                handoff.finish();
            }
        });
    }

    private void store(Batch batch) {
        journal.accept(batch);
        live.accept(batch);
    }

    JournalWriter journal() {
        return journal;
    }

    /** Waits until what is queued has been stored. The first batch is slow: it loads the store's classes. */
    void catchUp() throws InterruptedException {
        handoff.awaitDelivery();
    }

    /** Returns once the finished hand-off is empty, the journal closed and the live output complete. */
    void join() throws InterruptedException {
        thread.join();
        live.finish();
    }
}
