package dev.ktrail.model.timeline;

import dev.ktrail.decode.Location;
import dev.ktrail.model.hooks.Actor;
import dev.ktrail.model.hooks.Hook;
import dev.ktrail.model.hooks.HookObserver;
import dev.ktrail.model.hooks.Mechanism;
import dev.ktrail.model.hooks.PokeKind;
import dev.ktrail.symbols.Glob;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Picks hooks and events. Each list that is not empty must have a match, so what has no such part is left out. Gaps
 * always pass, since they qualify every answer.
 */
public record Filter(List<Glob> functions, Set<Mechanism> mechanisms, List<Glob> owners, Set<Integer> pids) {

    public boolean isEmpty() {
        return functions.isEmpty() && mechanisms.isEmpty() && owners.isEmpty() && pids.isEmpty();
    }

    public boolean accepts(Hook hook) {
        return function(hook.function())
                && mechanism(hook.mechanism())
                && hook.users().stream()
                        .anyMatch(user -> owner(user.owner(), user.patch())
                                && pid(user.origin().by(), user.holder()));
    }

    public boolean accepts(TimelineEvent event) {
        boolean byPid = pid(event.by(), event.thread());
        return switch (event.detail()) {
            case Detail.Missing _ -> true;
            case Detail.HookChanged changed ->
                (byPid || pid(changed.user().origin().by()))
                        && function(changed.hook().function())
                        && mechanism(changed.hook().mechanism())
                        && owner(changed.user().owner(), changed.user().patch());
            case Detail.Storm storm ->
                byPid
                        && anyFunction(storm.functions())
                        && mechanism(storm.mechanism())
                        && owner(storm.first().owner());
            case Detail.Switch flip ->
                byPid && anyFunction(flip.functions()) && mechanism(null) && owner(module(flip.location()));
            case Detail.TrampolineChanged made ->
                byPid
                        && function(null)
                        && mechanism(made.trampoline().mechanism())
                        && owner(made.trampoline().owner());
            case Detail.ModuleChanged module -> byPid && function(null) && mechanism(null) && owner(module.name());
            case Detail.BpfChanged _ -> byPid && function(null) && mechanism(Mechanism.BPF) && owner();
            case Detail.LivepatchChanged state ->
                byPid
                        && anyFunction(state.patch().functionNames())
                        && mechanism(Mechanism.LIVEPATCH)
                        && owner(state.patch().name());
            // It silences hooks of every mechanism.
            case Detail.FtraceChanged _ -> byPid && owner();
            case Detail.Mismatch found -> byPid && place(found.mismatch().location()) && mechanism(null);
            case Detail.RawPoke raw -> byPid && place(raw.poke().location()) && mechanism(mechanismOf(raw.poke()));
        };
    }

    private boolean place(@Nullable Location location) {
        return function(location == null ? null : location.symbol()) && owner(module(location));
    }

    private boolean function(@Nullable String name) {
        return functions.isEmpty() || (name != null && matchesAny(functions, name));
    }

    private boolean anyFunction(List<String> names) {
        return functions.isEmpty() || names.stream().anyMatch(this::function);
    }

    private boolean mechanism(@Nullable Mechanism mechanism) {
        return mechanisms.isEmpty() || (mechanism != null && mechanisms.contains(mechanism));
    }

    private boolean owner(@Nullable String... names) {
        return owners.isEmpty() || Arrays.stream(names).anyMatch(name -> name != null && matchesAny(owners, name));
    }

    private boolean pid(@Nullable Actor... actors) {
        return pids.isEmpty() || Arrays.stream(actors).anyMatch(actor -> actor != null && pids.contains(actor.pid()));
    }

    private static boolean matchesAny(List<Glob> globs, String name) {
        return globs.stream().anyMatch(glob -> glob.matches(name));
    }

    private static @Nullable String module(@Nullable Location location) {
        return location == null ? null : location.module();
    }

    private static @Nullable Mechanism mechanismOf(HookObserver.Poke poke) {
        PokeKind kind = poke.kind();
        return switch (kind) {
            case FTRACE_SITE, TRAMPOLINE_BODY, TRAMPOLINE_RETARGET -> Mechanism.FTRACE;
            case KPROBE_FTRACE, KPROBE_INT3, KPROBE_OPTIMISED, KPROBE_SLOT -> Mechanism.KPROBE;
            case BPF_TRAMPOLINE, BPF_TAIL_CALL -> Mechanism.BPF;
            case LIVEPATCH -> Mechanism.LIVEPATCH;
            case JUMP_LABEL, STATIC_CALL, UNCLASSIFIED -> null;
        };
    }
}
