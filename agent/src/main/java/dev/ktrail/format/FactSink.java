package dev.ktrail.format;

import dev.ktrail.format.fact.Fact;

/** Where a running recorder takes facts. Safe for any thread, and never waits for the disk. */
public interface FactSink {

    /** Records a fact as of now. */
    void publish(RecordStream stream, Fact fact);

    /**
     * Keeps marks from passing the present until the hold is closed. What a slow read of /proc finds can then take
     * effect from the moment that the read began, ahead of the records that raced with it.
     */
    Hold hold();

    /** Delays all live output while it is open, and so may lapse. */
    interface Hold extends AutoCloseable {

        /** When the hold began, on the monotonic clock. */
        long timeNs();

        /** Whether marks have passed it after all. */
        default boolean lapsed() {
            return false;
        }

        /** Records a fact as of {@link #timeNs} or, once it has lapsed, of the latest mark. */
        void publish(RecordStream stream, Fact fact);

        /** A second call does nothing. */
        @Override
        void close();
    }
}
