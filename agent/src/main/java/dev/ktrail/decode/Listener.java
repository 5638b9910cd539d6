package dev.ktrail.decode;

import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.format.perf.PerfRecord;

/**
 * Hears a recording in time order. The {@link Context} already reflects each call, and gives its time and CPU. While
 * {@link Context#replaying} holds, a listener updates its state and shows nothing.
 */
public interface Listener {

    default void runStarted(RunStarted run) {}

    /** A well-formed record. The view moves on after the call. */
    default void record(PerfRecord record) {}

    /**
     * Follows {@link #record} for a probe's hit, if this is the only listener. Floods can be taken faster in this way.
     * The context stays at that hit's time.
     */
    default void repeats(Repeats repeats) {}

    default void fact(Fact fact) {}

    /**
     * Everything before {@code monoNs} has been heard. How often this comes differs between live and offline reading,
     * so it may decide when something is shown, never what.
     */
    default void advance(long monoNs) {}

    /** The run is over, however it ended; the context is still that run's. */
    default void runFinished() {}

    /** Calls each listener in turn. */
    static Listener all(Listener... listeners) {
        return listeners.length == 1 ? listeners[0] : new Broadcast(listeners.clone());
    }
}
