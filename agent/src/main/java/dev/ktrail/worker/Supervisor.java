package dev.ktrail.worker;

import dev.ktrail.worker.Role.Remedy;
import dev.ktrail.worker.Worker.State;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Derives readiness, the watchdog and the workers' gauge from their heartbeats. It has no thread that could fail in its
 * turn: whoever asks works the answer out. Any thread may call.
 */
public final class Supervisor {
    /** A longer silence between two checks means that the whole process stood still. */
    private static final long MAX_CHECK_INTERVAL_NS = 6_000_000_000L;

    /** Hears when a worker stops being up, and when it is again. It must not block. */
    @FunctionalInterface
    public interface Listener {
        /** @param message names the worker, what is wrong and what follows from that */
        void changed(Role role, boolean up, String message);
    }

    private final LongSupplier clock;
    private final Listener listener;
    private final List<Worker> workers = new CopyOnWriteArrayList<>();
    private final Map<Role, State> told = new EnumMap<>(Role.class);
    private long checkedNs;

    public Supervisor(LongSupplier clock, Listener listener) {
        this.clock = clock;
        this.listener = listener;
        this.checkedNs = clock.getAsLong();
    }

    public void watch(Worker worker) {
        workers.add(worker);
    }

    /** Tells the listener what has changed. Two workers call this, so that either can tell of the other. */
    public synchronized void check() {
        long nowNs = clock.getAsLong();
        boolean resumed = nowNs - checkedNs > MAX_CHECK_INTERVAL_NS;
        checkedNs = nowNs;
        for (Worker worker : workers) {
            State state = worker.state(nowNs);
            if (state != told.getOrDefault(worker.role(), State.UP) && !(resumed && state == State.STALLED)) {
                told.put(worker.role(), state);
                listener.changed(worker.role(), state == State.UP, describe(worker, state));
            }
        }
    }

    /** Whether each is up. */
    public Map<Role, Boolean> workers() {
        long nowNs = clock.getAsLong();
        Map<Role, Boolean> up = new EnumMap<>(Role.class);
        workers.forEach(worker -> up.put(worker.role(), worker.state(nowNs) == State.UP));
        return up;
    }

    /** Why the recorder is not ready, a line for each worker. */
    public List<String> obstacles() {
        long nowNs = clock.getAsLong();
        return workers.stream()
                .filter(worker -> worker.state(nowNs) != State.UP)
                .map(worker -> headline(worker.role(), worker.failure() == null ? State.STALLED : State.DEAD))
                .toList();
    }

    /** False while a new process would do better than this one. */
    public boolean feedsWatchdog() {
        long nowNs = clock.getAsLong();
        return workers.stream().allMatch(worker -> switch (worker.state(nowNs)) {
            case UP -> true;
            case STALLED -> worker.role().whenStalled == Remedy.WAIT;
            case DEAD -> worker.role().whenDead == Remedy.WAIT;
        });
    }

    /** The failure of a worker that the recorder cannot do without. */
    public @Nullable Throwable fatality() {
        return workers.stream()
                .filter(worker -> worker.failure() != null && worker.role().whenDead == Remedy.EXIT)
                .findFirst()
                .map(Worker::failure)
                .orElse(null);
    }

    private static String describe(Worker worker, State state) {
        Throwable failure = worker.failure();
        String headline = headline(worker.role(), state);
        return failure == null
                ? headline
                : headline + "; restart ktrail, and please report this: " + failure + " at "
                        + Arrays.toString(Arrays.copyOf(failure.getStackTrace(), 3));
    }

    private static String headline(Role role, State state) {
        return "the " + role.label() + " worker "
                + switch (state) {
                    case UP -> "is running again";
                    case STALLED -> "is stalled, so " + role.consequence();
                    case DEAD -> "has died, so " + role.consequence();
                };
    }
}
