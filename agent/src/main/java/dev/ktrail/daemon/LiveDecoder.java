package dev.ktrail.daemon;

import dev.ktrail.capture.Handoff;
import dev.ktrail.decode.Context;
import dev.ktrail.decode.Decoder;
import dev.ktrail.decode.Listener;
import dev.ktrail.format.Batch;
import dev.ktrail.format.BatchSink;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.linux.ErrnoException;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Decodes the stored batches as they pass, on a thread and behind a queue of its own. Listeners that fall behind see
 * a {@code handoff_full} gap that the recording does not have.
 */
final class LiveDecoder implements BatchSink {
    private static final int QUEUE_BYTES = 48 << 20;

    private final Handoff queue = new Handoff(QUEUE_BYTES, _ -> {});
    private final Thread thread;
    private volatile boolean wantsSamples;

    LiveDecoder(List<Function<Context, Listener>> listeners, Consumer<String> log) throws ErrnoException {
        thread = Thread.ofPlatform().name("ktrail-live").daemon().start(() -> decode(listeners, log));
    }

    void feedSamples(boolean wanted) {
        wantsSamples = wanted;
    }

    /** Task records serve only to name samples; changes bring their own identities. */
    @Override
    public void accept(Batch batch) {
        boolean wanted;
        if (batch instanceof Batch.Records records) {
            wanted = records.stream() == RecordStream.CHANGES || wantsSamples;
        } else {
            wanted = !(batch instanceof Batch.Note note && note.stream() == RecordStream.TASKS)
                    || note.fact() instanceof Gap;
        }
        if (wanted && thread.isAlive()) {
            queue.put(batch);
        }
    }

    private void decode(List<Function<Context, Listener>> factories, Consumer<String> log) {
        try {
            Context context = new Context();
            Listener[] listeners = new Listener[factories.size()];
            Arrays.setAll(listeners, i -> factories.get(i).apply(context));
            Decoder decoder = new Decoder(context, Listener.all(listeners));
            queue.deliverTo(decoder);
            decoder.finish();
        } catch (InterruptedException | RuntimeException | OutOfMemoryError e) {
            log.accept("live output has stopped, and the recording goes on; please report this: " + e + " at "
                    + Arrays.toString(Arrays.copyOf(e.getStackTrace(), 3)));
        }
    }

    boolean running() {
        return thread.isAlive();
    }

    /** Lets the listeners hear the rest. */
    void finish() throws InterruptedException {
        queue.finish();
        thread.join();
        queue.close();
    }
}
