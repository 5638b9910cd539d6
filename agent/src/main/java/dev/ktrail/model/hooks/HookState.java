package dev.ktrail.model.hooks;

import dev.ktrail.decode.Location;
import dev.ktrail.decode.Moment;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Everything that was hooked at one time.
 *
 * @param hooks by address
 * @param trampolines by address
 * @param livepatches also those that have been disabled since the recorder started
 * @param ftrace null if unknown
 * @param listedAt when the kernel's lists were last read; null if never
 * @param listsFunctions whether that reading had {@code enabled_functions}; without it, only what pokes showed is known
 * @param listsKprobes the same for the kprobe list
 */
public record HookState(
        List<Hook> hooks,
        List<Trampoline> trampolines,
        List<Livepatch> livepatches,
        @Nullable FtraceState ftrace,
        @Nullable Moment listedAt,
        boolean listsFunctions,
        boolean listsKprobes) {

    public static final HookState UNKNOWN = new HookState(List.of(), List.of(), List.of(), null, null, false, false);

    /** Those that are enabled, or in transition. */
    public List<Livepatch> presentLivepatches() {
        return livepatches.stream()
                .filter(patch -> patch.state() != Livepatch.State.DISABLED)
                .toList();
    }

    /** The functions of a patch that it does not divert: those of a module that is not loaded, or all with ftrace off. */
    public List<Location> unhooked(Livepatch patch) {
        if (!listsFunctions || patch.state() != Livepatch.State.ENABLED) {
            return List.of();
        }
        List<String> hooked = hooks.stream()
                .filter(hook -> hook.mechanism() == Mechanism.LIVEPATCH)
                .map(Hook::place)
                .toList();
        return patch.functions().stream()
                .filter(function -> !hooked.contains(function.describe()))
                .toList();
    }
}
