package dev.ktrail.model.hooks.state;

import dev.ktrail.decode.Location;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Everything that was hooked at one time.
 *
 * @param hooks by address, then those that have none by name
 * @param trampolines by address
 * @param livepatches also those that have been disabled since the recorder started
 * @param ftrace null if unknown
 * @param modules by name; null if they have not been listed
 * @param unmetHookRules the rules of {@code expected_hooks} that nothing matches; likewise {@code unmetModuleRules}
 */
public record HookState(
        List<Hook> hooks,
        List<Trampoline> trampolines,
        List<Livepatch> livepatches,
        @Nullable FtraceState ftrace,
        Sources sources,
        @Nullable List<ModuleState> modules,
        List<UnmetRule> unmetHookRules,
        List<UnmetRule> unmetModuleRules) {
    public static final HookState UNKNOWN =
            new HookState(List.of(), List.of(), List.of(), null, Sources.NONE, null, List.of(), List.of());

    public boolean listsFunctions() {
        return sources.listsFunctions();
    }

    public boolean listsKprobes() {
        return sources.listsKprobes();
    }

    /** The required rules that nothing meets. */
    public List<UnmetRule> missingHooks() {
        return unmetHookRules.stream().filter(UnmetRule::isMissing).toList();
    }

    public List<ModuleState> unexpectedModules() {
        return Stream.ofNullable(modules)
                .flatMap(List::stream)
                .filter(ModuleState::isUnexpected)
                .toList();
    }

    /** Those that are enabled, or in transition. */
    public List<Livepatch> presentLivepatches() {
        return livepatches.stream()
                .filter(patch -> patch.state() != Livepatch.State.DISABLED)
                .toList();
    }

    /** The functions of a patch that it does not divert: those of a module that is not loaded, or all with ftrace off. */
    public List<Location> unhooked(Livepatch patch) {
        if (!listsFunctions() || patch.state() != Livepatch.State.ENABLED) {
            return List.of();
        }
        Set<Location> hooked = hooks.stream()
                .filter(hook -> hook.mechanism() == Mechanism.LIVEPATCH)
                .map(hook -> new Location(hook.function(), 0, hook.site().module()))
                .collect(Collectors.toSet());
        return patch.functions().stream()
                .filter(function -> !hooked.contains(function))
                .toList();
    }
}
