package dev.ktrail.daemon;

import dev.ktrail.format.FactSink;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.ClockPair;
import dev.ktrail.linux.ClockSteps;
import dev.ktrail.linux.Clocks;
import dev.ktrail.linux.ErrnoException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/** Records a new clock pair the moment that the wall clock steps. Between steps, both clocks are slewed alike. */
final class ClockWatch implements AutoCloseable {
    private static final int READINGS = 5;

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

    void start(FactSink facts, Consumer<String> log) {
        facts.publish(RecordStream.CHANGES, now());
        Thread.ofPlatform().name("ktrail-clock").daemon().start(() -> {
            try (steps) {
                while (steps.await()) {
                    facts.publish(RecordStream.CHANGES, now());
                    stepped.set(true);
                }
            } catch (ErrnoException e) {
                log.accept("cannot follow the wall clock, so times will be off if it is set: " + e.getMessage());
            }
        });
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
