package dev.ktrail.daemon;

import dev.ktrail.capture.Handoff;
import dev.ktrail.decode.Context;
import dev.ktrail.decode.Decoder;
import dev.ktrail.decode.Listener;
import dev.ktrail.format.Batch;
import dev.ktrail.format.BatchSink;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.linux.ErrnoException;
import dev.ktrail.model.hooks.KernelModel;
import dev.ktrail.model.hooks.ModelSaver;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Decodes the stored batches as they pass, on a thread and behind a queue of its own. Listeners that fall behind see
 * a {@code handoff_full} gap that the recording does not have.
 */
final class LiveDecoder implements BatchSink {
    private static final int QUEUE_BYTES = 48 << 20;

    /** With no audience the model serves only checkpoints, so a short recording need not pay for it. */
    private static final long UNHEARD_DELAY_SECONDS = 20;

    /** Who wants to hear of the recording as it is made. */
    record Audience(List<Consumer<KernelModel>> observers, List<Function<Context, Listener>> callListeners) {}

    private final Audience audience;
    private final CountDownLatch finishing = new CountDownLatch(1);
    private final Handoff queue = new Handoff(QUEUE_BYTES, _ -> {});
    private final Thread thread;
    private volatile boolean wantsSamples;

    /** @param states takes the model's state and findings, to be recorded */
    LiveDecoder(Audience audience, Consumer<Fact> states, Consumer<String> log) throws ErrnoException {
        this.audience = audience;
        thread = Thread.ofPlatform().name("ktrail-live").daemon().start(() -> decode(states, log));
    }

    void feedSamples(boolean wanted) {
        wantsSamples = wanted && !audience.callListeners().isEmpty();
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

    private void decode(Consumer<Fact> states, Consumer<String> log) {
        try {
            boolean unheard =
                    audience.observers().isEmpty() && audience.callListeners().isEmpty();
            if (unheard && finishing.await(UNHEARD_DELAY_SECONDS, TimeUnit.SECONDS)) {
                return;
            }
            Context context = new Context();
            KernelModel model = new KernelModel(context);
            audience.observers().forEach(observer -> observer.accept(model));
            new ModelSaver(model, states);
            model.text().onFinding(states::accept);
            Stream<Listener> calls = audience.callListeners().stream().map(factory -> factory.apply(context));
            Decoder decoder = new Decoder(
                    context, Listener.all(Stream.concat(Stream.of(model), calls).toArray(Listener[]::new)));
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
        finishing.countDown();
        queue.finish();
        thread.join();
        queue.close();
    }
}
