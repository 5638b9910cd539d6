package dev.ktrail.daemon;

import dev.ktrail.capture.Handoff;
import dev.ktrail.decode.Context;
import dev.ktrail.decode.Decoder;
import dev.ktrail.decode.Listener;
import dev.ktrail.format.Batch;
import dev.ktrail.format.BatchSink;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.delta.RecordExpander;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.linux.ErrnoException;
import dev.ktrail.model.hooks.HookObserver;
import dev.ktrail.model.hooks.KernelModel;
import dev.ktrail.model.hooks.ModelSaver;
import dev.ktrail.worker.Job;
import dev.ktrail.worker.Role;
import dev.ktrail.worker.Worker;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decodes the batches that go to the store, behind a queue of its own. Listeners that fall behind see a
 * {@code handoff_full} gap that the recording does not have.
 */
final class LiveDecoder implements BatchSink, AutoCloseable {
    /** One step can be a whole storm. */
    static final Duration GRACE = Duration.ofSeconds(60);

    private static final int QUEUE_BYTES = 48 << 20;

    /** With no audience the model serves only checkpoints, so a short recording need not pay for it. */
    private static final Duration UNHEARD_DELAY = Duration.ofSeconds(20);

    /**
     * Who wants to hear of the recording as it is made.
     *
     * @param callListeners need samples only while entries can be paired with returns
     * @param hitListeners need every sample, and what it takes to name its thread and its frames
     */
    record Audience(
            List<Consumer<KernelModel>> observers,
            List<Function<Context, Listener>> callListeners,
            List<Function<Context, Listener>> hitListeners) {
        Stream<Function<Context, Listener>> sampleListeners() {
            return Stream.concat(callListeners.stream(), hitListeners.stream());
        }
    }

    private final Audience audience;
    private final Consumer<Fact> conclusions;
    private final CountDownLatch finishing = new CountDownLatch(1);
    private final Handoff queue;
    private final RecordExpander expander = new RecordExpander();
    private final Worker worker = new Worker(Role.MODEL, new Decoding());
    private volatile boolean wantsSamples;
    private volatile long reachedNs;

    /**
     * @param conclusions takes the model's state and findings, to be recorded
     * @param losses hears of what the model has fallen too far behind to get
     */
    LiveDecoder(Audience audience, long startNs, Consumer<Fact> conclusions, Consumer<Gap> losses)
            throws ErrnoException {
        this.audience = audience;
        this.reachedNs = startNs;
        this.conclusions = conclusions;
        queue = new Handoff(QUEUE_BYTES, _ -> {}, losses);
    }

    Worker worker() {
        return worker;
    }

    /** The time, on the monotonic clock, as of which the model knows what is hooked. */
    long reachedNs() {
        return reachedNs;
    }

    void feedSamples(boolean wanted) {
        wantsSamples = wanted && !audience.callListeners().isEmpty();
    }

    /** Task records serve only to name samples; changes bring their own identities. */
    @Override
    public void accept(Batch batch) {
        boolean wanted;
        if (!audience.hitListeners().isEmpty()) {
            wanted = true;
        } else if (batch instanceof Batch.Records records) {
            wanted = records.stream() == RecordStream.CHANGES || wantsSamples;
        } else {
            wanted = !(batch instanceof Batch.Note note && note.stream() == RecordStream.TASKS)
                    || note.fact() instanceof Gap;
        }
        if (wanted && worker.failure() == null) {
            // Coded, so many samples would fit that the model could fall minutes behind.
            queue.put(expander.expand(batch));
        }
    }

    /** Lets the listeners hear the rest. */
    void finish() {
        finishing.countDown();
        queue.finish();
    }

    @Override
    public void close() {
        queue.close();
    }

    private Decoder assemble() {
        Context context = new Context();
        KernelModel model = new KernelModel(context);
        audience.observers().forEach(observer -> observer.accept(model));
        new ModelSaver(model, conclusions);
        model.text().onFinding(conclusions::accept);
        model.observe(new HookObserver() {
            @Override
            public void advance(long markNs) {
                reachedNs = Math.max(reachedNs, model.nowNs());
            }
        });
        Stream<Listener> calls = audience.sampleListeners().map(factory -> factory.apply(context));
        return new Decoder(
                context, Listener.all(Stream.concat(Stream.of(model), calls).toArray(Listener[]::new)));
    }

    private final class Decoding implements Job {
        private @Nullable Job delivery;

        @Override
        public Duration longestWait() {
            return delivery == null ? UNHEARD_DELAY : delivery.longestWait();
        }

        @Override
        public boolean await() throws IOException, InterruptedException {
            if (delivery != null) {
                return delivery.await();
            }
            boolean heard = !audience.observers().isEmpty()
                    || audience.sampleListeners().findAny().isPresent();
            return heard || !finishing.await(UNHEARD_DELAY.toSeconds(), TimeUnit.SECONDS);
        }

        @Override
        public void step() throws IOException, InterruptedException {
            if (delivery != null) {
                delivery.step();
            } else {
                Decoder decoder = assemble();
                delivery = queue.deliveringTo(decoder, decoder::finish);
            }
        }

        @Override
        public void finish() throws IOException {
            if (delivery != null) {
                delivery.finish();
            }
        }
    }
}
