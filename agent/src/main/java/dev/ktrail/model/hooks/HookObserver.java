package dev.ktrail.model.hooks;

import dev.ktrail.decode.Listener;
import dev.ktrail.model.hooks.evidence.BpfProgram;
import dev.ktrail.model.hooks.evidence.Poke;
import dev.ktrail.model.hooks.state.FtraceState;
import dev.ktrail.model.hooks.state.HookChange;
import dev.ktrail.model.hooks.state.Livepatch;
import dev.ktrail.model.hooks.state.ModuleState;
import dev.ktrail.model.hooks.state.Origin;
import dev.ktrail.model.hooks.state.SiteChange;
import dev.ktrail.model.hooks.state.TrampolineCode;
import dev.ktrail.model.hooks.state.UnmetRule;
import dev.ktrail.model.text.TextMismatch;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Hears each change that a {@link KernelModel} finds, in time order, including those that a checkpoint repeats. As a
 * {@link Listener} it hears the recording itself, which is up to {@link KernelModel#MAX_DELAY_NS} ahead of those.
 */
public interface HookObserver extends Listener {
    /** The decoder has come to this time. It is called before the model follows. */
    default void ahead(long monoNs) {}

    /** The recorder has stopped, and every change has been made. A follower hears of the run's finish much later. */
    default void ended() {}

    /** Comes ahead of the changes that the poke makes. */
    default void poke(Poke poke) {}

    default void hook(HookChange change) {}

    /** What is known of a site has changed, in a way that is no news: a holder, say, or which attachment is which. */
    default void revised(SiteChange step) {}

    /** One that is freed is still in the model's table. */
    default void trampoline(TrampolineCode trampoline, boolean created, Origin origin) {}

    /** @param fileToCome whether the recorder is still to say which file it is, through {@link #moduleFile} */
    default void moduleLoaded(ModuleState module, boolean fileToCome, Origin origin) {}

    /** May be told again and again. */
    default void moduleFile(ModuleState module) {}

    default void moduleUnloaded(String name, Origin origin) {}

    /**
     * A required rule is no longer met, or is met again.
     *
     * @param cause null if no single change is
     */
    default void required(UnmetRule rule, boolean met, Origin origin, @Nullable HookChange cause) {}

    /** @param hidden false once it is back on the kernel's list, or unloaded */
    default void moduleHidden(String name, boolean hidden, Origin origin) {}

    /** @param notable whether it is of a type whose attaching no hook would show */
    default void bpfProgram(BpfProgram program, boolean loaded, boolean notable, Origin origin) {}

    default void livepatch(Livepatch patch, Origin origin) {}

    default void ftrace(FtraceState state, Origin origin) {}

    default void mismatches(List<TextMismatch> found) {}

    /** The run's first reading has been taken in. */
    default void baseline() {}

    /**
     * The model has made every change from before this time, and no later one. It is called before every change.
     *
     * @param replaying whether the changes that follow come of a checkpoint's repetitions
     */
    default void reach(long monoNs, boolean replaying) {}
}
