package dev.ktrail.query;

import dev.ktrail.decode.Decoder;
import dev.ktrail.format.Batch;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * Reads, decompresses and prepares batches on a second thread while the calling one decodes them. It hands them over in
 * chunks and so holds some back, which does not suit a follower.
 */
final class ReadAhead {
    private static final int CHUNK_BYTES = 1 << 20;
    private static final int CHUNKS = 2;

    /** What any batch counts for, besides its records. */
    private static final int BATCH_BYTES = 8 << 10;

    /** Follows the last chunk. No other is empty. */
    private static final List<Runnable> END = List.of();

    private final Decoder decoder;
    private final BlockingQueue<List<Runnable>> chunks = new ArrayBlockingQueue<>(CHUNKS);

    // The reading thread's.
    private List<Runnable> chunk = new ArrayList<>();
    private long chunkBytes;

    ReadAhead(Decoder decoder) {
        this.decoder = decoder;
    }

    /**
     * Returns when all is decoded. A failure of the reading is thrown after the batches that came before it.
     *
     * @param reading gives each batch to its argument, until that returns false
     */
    void run(Consumer<Predicate<Batch>> reading) {
        ExecutorService reader = Executors.newSingleThreadExecutor(
                Thread.ofPlatform().name("ktrail-read").daemon().factory());
        try {
            Future<?> outcome = reader.submit(() -> read(reading));
            for (List<Runnable> steps = chunks.take(); !steps.isEmpty(); steps = chunks.take()) {
                steps.forEach(Runnable::run);
            }
            outcome.get();
        } catch (ExecutionException e) {
            switch (e.getCause()) {
                case RuntimeException failure -> throw failure;
                case Error failure -> throw failure;
                case null, default -> throw new IllegalStateException("reading the recording failed", e);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            reader.shutdownNow();
            reader.close();
        }
    }

    /** The ending allocates nothing, or a full heap would leave the decoding thread waiting for ever. */
    private void read(Consumer<Predicate<Batch>> reading) {
        try {
            reading.accept(this::add);
        } finally {
            if (!chunk.isEmpty()) {
                handOver(chunk);
            }
            handOver(END);
        }
    }

    private boolean add(Batch batch) {
        chunk.add(decoder.prepare(batch));
        chunkBytes += BATCH_BYTES
                + (batch instanceof Batch.Records records ? records.bytes().limit() : 0);
        if (chunkBytes < CHUNK_BYTES) {
            return true;
        }
        List<Runnable> full = chunk;
        chunk = new ArrayList<>();
        chunkBytes = 0;
        return handOver(full);
    }

    /** False if the decoding has ended. */
    private boolean handOver(List<Runnable> steps) {
        try {
            chunks.put(steps);
            return true;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }
}
