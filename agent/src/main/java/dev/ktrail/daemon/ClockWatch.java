package dev.ktrail.daemon;

import dev.ktrail.format.FactSink;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.ClockPair;
import dev.ktrail.linux.ClockSteps;
import dev.ktrail.linux.Clocks;
import dev.ktrail.linux.ErrnoException;
import dev.ktrail.worker.Job;
import dev.ktrail.worker.Role;
import dev.ktrail.worker.Worker;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;

/** Records a new clock pair the moment that the wall clock steps. Between steps, both clocks are slewed alike. */
final class ClockWatch implements AutoCloseable {
    private static final int READINGS = 5;
    private static final Duration LONGEST_WAIT = Duration.ofSeconds(60);

    private final ClockSteps steps = new ClockSteps();
    private final AtomicBoolean stepped = new AtomicBoolean();

    /** Steps count from here, so construct it before reading the run's first pair. */
    ClockWatch() throws ErrnoException {}

    /** The best of a few readings, since the thread can be preempted between the two clocks. */
    static ClockPair now() {
        ClockPair best = new ClockPair(0, 0);
        long narrowestNs = Long.MAX_VALUE;
        for (int i = 0; i < READINGS; i++) {
            long beforeNs = Clocks.monotonicNanos();
            long wallNs = Clocks.wallNanos();
            long widthNs = Clocks.monotonicNanos() - beforeNs;
            if (widthNs < narrowestNs) {
                narrowestNs = widthNs;
                best = new ClockPair(beforeNs + widthNs / 2, wallNs);
            }
        }
        return best;
    }

    /** Records the first pair, and returns the worker that records the others. */
    Worker start(FactSink facts) {
        facts.publish(RecordStream.CHANGES, now());
        return new Worker(Role.CLOCK, new Job() {
                    @Override
                    public Duration longestWait() {
                        return LONGEST_WAIT;
                    }

                    @Override
                    public boolean await() throws ErrnoException {
                        return steps.await(LONGEST_WAIT);
                    }

                    @Override
                    public void step() throws ErrnoException {
                        if (steps.take()) {
                            facts.publish(RecordStream.CHANGES, now());
                            stepped.set(true);
                        }
                    }

                    @Override
                    public void release() {
                        steps.close();
                    }
                })
                .start();
    }

    /** Whether the clock has stepped, or the machine has slept, since the last call. */
    boolean stepped() {
        return stepped.getAndSet(false);
    }

    @Override
    public void close() {
        steps.stop();
    }
}
