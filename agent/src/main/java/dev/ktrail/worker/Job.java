package dev.ktrail.worker;

import java.io.IOException;
import java.time.Duration;

/** What a {@link Worker} does: it waits for work and does a step of it, in turn. */
public interface Job {

    /** How long {@link #await} sleeps at most. */
    Duration longestWait();

    /** Returns when there may be work, or false if there will be no more. */
    boolean await() throws IOException, InterruptedException;

    void step() throws IOException, InterruptedException;

    /** Follows the last step. */
    default void finish() throws IOException {}

    /** Comes last, also after a failure: it releases whoever may be waiting for this job. */
    default void release() {}
}
