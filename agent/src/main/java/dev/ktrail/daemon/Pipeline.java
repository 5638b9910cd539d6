package dev.ktrail.daemon;

import dev.ktrail.capture.Handoff;
import dev.ktrail.format.Batch;
import dev.ktrail.format.BatchSink;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.linux.ErrnoException;
import dev.ktrail.worker.Role;
import dev.ktrail.worker.Supervisor;
import dev.ktrail.worker.Worker;
import java.time.Duration;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/** Passes what was captured to the store and to the live model. Each has a queue of its own, so neither waits for the other. */
final class Pipeline {
    static final int QUEUE_BYTES = 96 << 20;

    /** How long a stop waits for a worker that is already stalled. */
    private static final Duration GRACE = Duration.ofSeconds(5);

    private final Handoff intake;
    private final Handoff unstored;
    private final LiveDecoder live;
    private final Worker dispatch;
    private final Worker store;

    /**
     * @param annotating wraps a sink in those that add facts to the batches that pass
     * @param losses hears of what the store has fallen too far behind to get
     */
    Pipeline(
            Handoff intake,
            UnaryOperator<BatchSink> annotating,
            BatchSink journal,
            Runnable closeJournal,
            LiveDecoder live,
            Consumer<Gap> losses)
            throws ErrnoException {
        this.intake = intake;
        this.live = live;
        unstored = new Handoff(QUEUE_BYTES, _ -> {}, losses);
        dispatch = new Worker(Role.DISPATCH, intake.deliveringTo(annotating.apply(this::fanOut), () -> {}));
        store = new Worker(Role.STORE, unstored.deliveringTo(journal, closeJournal));
    }

    private void fanOut(Batch batch) {
        unstored.put(batch);
        live.accept(batch);
    }

    void start() {
        dispatch.start();
        store.start();
        live.worker().start();
    }

    void watchBy(Supervisor supervisor) {
        supervisor.watch(dispatch);
        supervisor.watch(store);
        supervisor.watch(live.worker());
    }

    /** Waits until what is queued has been stored. The first batch is slow: it loads the store's classes. */
    void catchUp(Patience patience) throws InterruptedException {
        for (Handoff queue : new Handoff[] {intake, unstored}) {
            long queued = queue.queued();
            patience.await("the first write to the recording", timeout -> queue.awaitDelivery(queued, timeout));
        }
    }

    /** Lets the store and the model have the rest of the finished intake. Returns whether the store took it all. */
    boolean finish() throws InterruptedException {
        boolean dispatched = dispatch.join(GRACE);
        unstored.finish();
        live.finish();
        return store.join(GRACE) && dispatched;
    }

    /** Waits for the live output, and frees the queues. False if a worker that hangs may yet use them. */
    boolean close() throws InterruptedException {
        boolean ended =
                live.worker().join(LiveDecoder.GRACE) && store.join(Duration.ZERO) && dispatch.join(Duration.ZERO);
        if (ended) {
            live.close();
            unstored.close();
        }
        return ended;
    }
}
