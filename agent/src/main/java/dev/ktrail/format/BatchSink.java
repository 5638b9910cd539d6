package dev.ktrail.format;

/** Takes batches, from one thread at a time. */
@FunctionalInterface
public interface BatchSink {
    void accept(Batch batch);
}
