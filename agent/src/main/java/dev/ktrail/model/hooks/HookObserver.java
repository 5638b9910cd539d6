package dev.ktrail.model.hooks;

import dev.ktrail.decode.Location;
import dev.ktrail.model.text.TextMismatch;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Hears each change that a {@link HookModel} finds, in time order, including those that a checkpoint repeats. */
public interface HookObserver {

    /** Comes ahead of the changes that the poke makes. */
    default void poke(Poke poke) {}

    default void hook(HookChange change) {}

    default void trampoline(LiveTrampoline trampoline, boolean created, Origin origin) {}

    default void module(String name, boolean loaded, Origin origin) {}

    default void bpfProgram(BpfProgram program, boolean loaded, Origin origin) {}

    default void livepatch(Livepatch patch, Origin origin) {}

    default void ftrace(FtraceState state, Origin origin) {}

    default void mismatches(List<TextMismatch> found) {}

    /** The lists of the run's start have been taken in. */
    default void baseline() {}

    /**
     * No change is still to come from before this time. It is called before every change.
     *
     * @param replaying whether the changes that follow come of a checkpoint's repetitions
     */
    default void reach(long monoNs, boolean replaying) {}

    /**
     * A classified poke.
     *
     * @param from what the old instruction branched to, if it did and that has a name
     * @param to the same of the new one
     * @param enables whether a nop became a branch
     * @param disables the reverse
     */
    @SuppressWarnings("ArrayRecordComponent") // Never compared as a whole.
    record Poke(
            Origin origin,
            PokeKind kind,
            long address,
            @Nullable Location location,
            byte[] oldBytes,
            byte[] newBytes,
            @Nullable Location from,
            @Nullable Location to,
            boolean enables,
            boolean disables) {}
}
