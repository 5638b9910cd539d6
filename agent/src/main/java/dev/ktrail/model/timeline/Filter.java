package dev.ktrail.model.timeline;

import dev.ktrail.decode.Location;
import dev.ktrail.model.hooks.evidence.PokeKind;
import dev.ktrail.model.hooks.state.Actor;
import dev.ktrail.model.hooks.state.Attachment;
import dev.ktrail.model.hooks.state.Callback;
import dev.ktrail.model.hooks.state.Hook;
import dev.ktrail.model.hooks.state.HookChange;
import dev.ktrail.model.hooks.state.Mechanism;
import dev.ktrail.model.hooks.state.Origin;
import dev.ktrail.symbols.Glob;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Picks hooks and events. Each list that is not empty must have a match, so what has no such part is left out. Gaps
 * always pass, since they qualify every answer.
 */
public record Filter(
        List<Glob> functions, Set<Mechanism> mechanisms, List<Glob> owners, List<Glob> programs, Processes processes) {
    /** What one and the same process must match. */
    public record Processes(Set<Integer> pids, List<Glob> comms, List<Glob> exes, List<Glob> cgroups) {
        boolean isEmpty() {
            return pids.isEmpty() && comms.isEmpty() && exes.isEmpty() && cgroups.isEmpty();
        }

        boolean include(Stream<Actor> actors) {
            return isEmpty()
                    || actors.anyMatch(actor -> (pids.isEmpty() || pids.contains(actor.pid()))
                            && matches(comms, actor.comm())
                            && (matches(exes, actor.exe()) || matches(exes, actor.exePath()))
                            && matches(cgroups, actor.cgroup()));
        }
    }

    public boolean isEmpty() {
        return functions.isEmpty()
                && mechanisms.isEmpty()
                && owners.isEmpty()
                && programs.isEmpty()
                && processes.isEmpty();
    }

    public boolean accepts(Hook hook) {
        return matches(functions, hook.function())
                && hook.attachments().stream().anyMatch(this::accepts);
    }

    /** Whatever its site. */
    public boolean accepts(Attachment attachment) {
        return isOfKind(attachment) && processes.include(attachment.actors());
    }

    public boolean accepts(HookChange change) {
        return matches(functions, change.hook().function())
                && isOfKind(change.attachment())
                && processes.include(Stream.concat(
                        actors(change.origin()), change.attachment().actors()));
    }

    public boolean accepts(TimelineEvent event) {
        boolean byProcess = processes.include(actors(event.origin()));
        boolean plain = byProcess && programs.isEmpty();
        return switch (event.detail()) {
            case Detail.Missing _ -> true;
            case Detail.HookChanged changed -> accepts(changed.change());
            case Detail.Storm storm ->
                anyFunction(storm.functions())
                        && storm.kinds().stream().anyMatch(this::isOfKind)
                        && (byProcess || processes.include(storm.attachment().actors()));
            case Detail.Switch flip ->
                plain && anyFunction(flip.names()) && mechanism(null) && matches(owners, module(flip.location()));
            case Detail.TrampolineChanged made ->
                plain
                        && functions.isEmpty()
                        && mechanism(made.trampoline().mechanism())
                        && matches(owners, made.trampoline().owner());
            case Detail.ModuleLoaded loaded ->
                plain && acceptsModule(loaded.module().name());
            case Detail.ModuleUnloaded module -> plain && acceptsModule(module.name());
            case Detail.ModuleHidden module -> plain && acceptsModule(module.name());
            case Detail.Required required -> required.cause() == null ? isEmpty() : accepts(required.cause());
            case Detail.BpfChanged bpf ->
                byProcess
                        && functions.isEmpty()
                        && mechanism(Mechanism.BPF)
                        && owners.isEmpty()
                        && matches(programs, bpf.program().name());
            case Detail.LivepatchChanged state ->
                plain
                        && anyFunction(state.patch().functionNames())
                        && mechanism(Mechanism.LIVEPATCH)
                        && matches(owners, state.patch().name());
            // It silences hooks of every mechanism.
            case Detail.FtraceChanged _ -> plain && owners.isEmpty();
            case Detail.Mismatch found -> plain && place(found.mismatch().location()) && mechanism(null);
            case Detail.RawPoke raw ->
                plain
                        && place(raw.poke().location())
                        && mechanism(mechanismOf(raw.poke().kind()));
        };
    }

    /** A kprobe whose handler is unknown runs through the kernel's, at least. */
    private boolean isOfKind(Attachment attachment) {
        String owner = attachment.owner() == null && attachment.mechanism() == Mechanism.KPROBE
                ? Callback.KERNEL
                : attachment.owner();
        return mechanism(attachment.mechanism())
                && (matches(owners, owner) || matches(owners, attachment.patch()))
                && matches(programs, attachment.program());
    }

    private boolean acceptsModule(String name) {
        return functions.isEmpty() && mechanism(null) && matches(owners, name);
    }

    private boolean place(@Nullable Location location) {
        return matches(functions, location == null ? null : location.symbol()) && matches(owners, module(location));
    }

    private boolean anyFunction(List<String> names) {
        return functions.isEmpty() || names.stream().anyMatch(name -> matches(functions, name));
    }

    private boolean mechanism(@Nullable Mechanism mechanism) {
        return mechanisms.isEmpty() || (mechanism != null && mechanisms.contains(mechanism));
    }

    private static Stream<Actor> actors(Origin origin) {
        return Stream.concat(Stream.ofNullable(origin.by()), Stream.ofNullable(origin.thread()));
    }

    private static boolean matches(List<Glob> globs, @Nullable String name) {
        return globs.isEmpty() || (name != null && globs.stream().anyMatch(glob -> glob.matches(name)));
    }

    private static @Nullable String module(@Nullable Location location) {
        return location == null ? null : location.module();
    }

    private static @Nullable Mechanism mechanismOf(PokeKind kind) {
        return switch (kind) {
            case FTRACE_SITE, TRAMPOLINE_BODY, TRAMPOLINE_RETARGET -> Mechanism.FTRACE;
            case KPROBE_FTRACE, KPROBE_INT3, KPROBE_OPTIMISED, KPROBE_SLOT -> Mechanism.KPROBE;
            case BPF_TRAMPOLINE, BPF_TAIL_CALL -> Mechanism.BPF;
            case LIVEPATCH -> Mechanism.LIVEPATCH;
            case JUMP_LABEL, STATIC_CALL, UNCLASSIFIED -> null;
        };
    }
}
