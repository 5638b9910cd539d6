package dev.ktrail.model.hooks.mechanism;

import dev.ktrail.model.hooks.evidence.ModuleLoads;
import dev.ktrail.model.hooks.evidence.ProgramLoads;
import dev.ktrail.model.hooks.evidence.Trampolines;
import dev.ktrail.model.hooks.state.Actor;
import dev.ktrail.model.hooks.state.Description;
import dev.ktrail.model.hooks.state.Exits;
import dev.ktrail.model.hooks.state.Mechanism;
import dev.ktrail.model.hooks.state.TrampolineCode;
import java.util.List;
import java.util.Objects;
import java.util.function.LongPredicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Ties attachments to processes by what else was recorded: loadings, registrations, and who holds them. */
final class Attribution {
    /** A registration may be under way, and so unlisted, while the kernel is read. */
    private static final long REGISTERING_NS = 500_000_000L;

    /** How long before attaching a program that nobody holds it may have been loaded. */
    private static final long LOADING_NS = 10_000_000_000L;

    /** Readings that find nothing new are not recorded, so the one before may be hours back. Older deeds prove nothing. */
    private static final long RECENT_NS = 10_000_000_000L;

    private final ProgramLoads programs;
    private final ModuleLoads modules;
    private final Trampolines trampolines;
    private final Exits exits;
    private final LongPredicate established;

    /** @param established whether an earlier reading has shown an attachment through the trampoline at an address */
    Attribution(
            ProgramLoads programs,
            ModuleLoads modules,
            Trampolines trampolines,
            Exits exits,
            LongPredicate established) {
        this.established = established;
        this.programs = programs;
        this.modules = modules;
        this.trampolines = trampolines;
        this.exits = exits;
    }

    /** Who made an attachment that caused no poke, and that the reading before did not list; null if in doubt. */
    @Nullable
    Actor maker(Description what, Occasion occasion) {
        Actor certain = holdingLoader(what);
        if (certain != null || occasion.origin().duringGap()) {
            return certain;
        }
        long sinceNs = sinceNs(occasion);
        if (what.program() != null) {
            ProgramLoads.Load load = programs.get(what.program().id());
            Actor loader = load == null ? null : load.origin().by();
            return load != null
                            && loader != null
                            && what.custody().holders().isEmpty()
                            && load.origin().monoNs() > sinceNs - LOADING_NS
                            && !exits.goneBy(loader, sinceNs)
                    ? loader
                    : null;
        }
        if (what.patch() != null) {
            return modules.loader(what.patch());
        }
        Actor registrar =
                what.mechanism() == Mechanism.FTRACE && what.callback().dispatcher() == null
                        ? registrar(trampolines.at(what.trampoline()), sinceNs)
                        : null;
        return registrar != null
                ? registrar
                : modules.initialiser(what.callback().owner(), sinceNs);
    }

    /** An anonymous newcomer at a shared site is the one plain ftrace_ops that has just been registered, if there is one. */
    @Nullable
    TrampolineCode justRegistered(Occasion occasion, LongPredicate present) {
        List<TrampolineCode> found = trampolines.all().stream()
                .filter(known -> known.mechanism() == Mechanism.FTRACE
                        && !known.isPlaceholder()
                        && !present.test(known.address()))
                .filter(known -> registrar(known, sinceNs(occasion)) != null)
                .limit(2)
                .toList();
        return found.size() == 1 && !occasion.origin().duringGap() ? found.getFirst() : null;
    }

    private static long sinceNs(Occasion occasion) {
        return Math.max(occasion.previousNs(), occasion.origin().monoNs() - RECENT_NS);
    }

    /** Anyone may add sites to an ops that is at work. */
    private @Nullable Actor registrar(@Nullable TrampolineCode trampoline, long sinceNs) {
        return trampoline != null
                        && trampoline.registered().monoNs() >= sinceNs - REGISTERING_NS
                        && !established.test(trampoline.address())
                ? trampoline.registered().thread()
                : null;
    }

    /** The processes that have to do with an attachment. */
    List<Actor> related(Description what, Occasion occasion) {
        return Stream.concat(
                        what.custody().holders().stream(),
                        Stream.of(loader(what), moduleLoader(what), maker(what, occasion)))
                .filter(Objects::nonNull)
                .toList();
    }

    boolean isRelated(Description what, @Nullable Actor process, Occasion occasion) {
        return process != null && related(what, occasion).stream().anyMatch(process::isProcess);
    }

    /** Whether it is clearly some other process's. */
    boolean isAnothers(Description what, @Nullable Actor process, Occasion occasion) {
        return process != null
                && process.pid() != 0
                && holdingLoader(what) != null
                && !isRelated(what, process, occasion);
    }

    /** Whether it may be another's, who joined the site before the process that poked it left. */
    boolean isDoubtful(Description what, @Nullable Actor process, Occasion occasion) {
        boolean held = what.stamp() == 0 && !what.custody().holders().isEmpty();
        return process != null
                && process.pid() != 0
                && (held || modules.initialiser(what.callback().owner(), sinceNs(occasion)) != null)
                && !isRelated(what, process, occasion);
    }

    private @Nullable Actor moduleLoader(Description what) {
        String owner = what.callback().owner();
        return owner == null ? null : modules.loader(owner);
    }

    /** The process that loaded its program and holds it, or the recorder if that holds it. */
    private @Nullable Actor holdingLoader(Description what) {
        Actor loader = loader(what);
        for (Actor holder : what.custody().holders()) {
            if (holder.own() || holder.isProcess(loader)) {
                return holder.own() ? holder : loader;
            }
        }
        return null;
    }

    private @Nullable Actor loader(Description what) {
        ProgramLoads.Load load =
                what.program() == null ? null : programs.get(what.program().id());
        return load == null ? null : load.origin().by();
    }

    /** A link or a perf event ends when its last holder lets go, unless a pin was what kept it. */
    static @Nullable Actor remover(Description what) {
        Description.Custody custody = what.custody();
        return custody.holders().size() == 1 && what.stamp() == 0 && List.of().equals(custody.pins())
                ? custody.holders().getFirst()
                : null;
    }
}
