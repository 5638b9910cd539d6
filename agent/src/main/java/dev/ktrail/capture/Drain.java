package dev.ktrail.capture;

import dev.ktrail.capture.process.Scope;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.linux.Clocks;
import dev.ktrail.linux.ErrnoException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One pass over the rings at a time. Usually the {@link DrainLoop} makes it, but any thread that needs the rings
 * caught up may. This object's lock guards the rings, their feeders and the scope, and is never held across a wait.
 */
final class Drain {
    /** The kernel reads the clock before it publishes a record, and a virtual CPU can be descheduled in between. */
    private static final long MARK_DELAY_NS = 100_000_000;

    /** How much a pass takes. */
    enum Depth {
        /** The task rings alone. */
        TASKS,
        /** All but the samples that are too few for a good batch. */
        URGENT,
        /** Everything, followed by a mark. */
        FULL
    }

    private final Outbox outbox;
    private final Sieve sieve;
    private final SpanMover mover;
    private final @Nullable ScopeFollower follower;
    private final Consumer<Gap> gaps = this::publish;
    private final List<Ring> rings = new ArrayList<>();
    private boolean finished;
    private volatile long storedNs = Clocks.monotonicNanos();
    private volatile long changedNs = storedNs;

    Drain(Outbox outbox, Sieve sieve, SpanMover mover, @Nullable Scope scope) {
        this.outbox = outbox;
        this.sieve = sieve;
        this.mover = mover;
        this.follower = scope == null ? null : new ScopeFollower(scope);
    }

    /** Task rings go first, so that a batch of theirs precedes the records that it explains. */
    synchronized void add(Ring ring) {
        if (ring.stream != RecordStream.TASKS) {
            rings.add(ring);
            return;
        }
        int tasks = 0;
        while (tasks < rings.size() && rings.get(tasks).stream == RecordStream.TASKS) {
            tasks++;
        }
        rings.add(tasks, ring);
        if (follower != null) {
            follower.watch(rings.subList(0, tasks + 1).toArray(new Ring[0]));
        }
    }

    /** Only sample rings are ever removed. */
    synchronized void remove(Ring ring) {
        rings.remove(ring);
    }

    synchronized void feed(Ring ring, Feeder feeder) {
        ring.add(feeder);
    }

    synchronized void unfeed(Ring ring, Feeder feeder) {
        ring.remove(feeder);
    }

    synchronized void storeTasks(boolean store) throws ErrnoException {
        pass(Depth.TASKS);
        sieve.storeTasks(store);
    }

    /** When a pass last found something to store. */
    long storedNs() {
        return storedNs;
    }

    /** When a pass last found a change. */
    long changedNs() {
        return changedNs;
    }

    synchronized void pass(Depth depth) throws ErrnoException {
        if (finished) {
            return;
        }
        long startNs = Clocks.monotonicNanos();
        for (int i = 0; i < rings.size(); i++) {
            Ring ring = rings.get(i);
            ring.passEnd = ring.memory.head();
        }
        if (follower != null) {
            follower.advanceTo(Clocks.monotonicNanos());
        }
        for (int i = 0; i < rings.size(); i++) {
            Ring ring = rings.get(i);
            if (depth != Depth.TASKS || ring.stream == RecordStream.TASKS) {
                boolean batching = depth == Depth.URGENT && ring.stream == RecordStream.SAMPLES;
                empty(ring, batching ? Ring.watermark(ring.memory.capacity()) / 2 : 0, startNs);
            }
        }
        if (depth == Depth.FULL) {
            outbox.mark(startNs - MARK_DELAY_NS);
        }
    }

    private void empty(Ring ring, int leaveBytes, long nowNs) throws ErrnoException {
        if (mover.move(ring, leaveBytes)) {
            storedNs = nowNs;
            if (ring.stream == RecordStream.CHANGES) {
                changedNs = nowNs;
            }
        }
        if (ring.losses.due()) {
            ring.losses.settle(false, gaps);
        }
    }

    /** Takes the last records and losses of events that have been disabled, so that they can be closed. */
    synchronized void settle(Collection<Ring> affected) throws ErrnoException {
        pass(Depth.FULL);
        for (Ring ring : affected) {
            ring.losses.settle(false, gaps);
        }
    }

    /** The last pass. */
    synchronized void finish() throws ErrnoException {
        pass(Depth.FULL);
        finished = true;
        for (Ring ring : rings) {
            ring.losses.settle(true, gaps);
        }
    }

    private void publish(Gap gap) {
        RecordStream stream = Objects.requireNonNull(gap.stream());
        if (sieve.stores(stream)) {
            outbox.publish(stream, gap);
        }
    }
}
