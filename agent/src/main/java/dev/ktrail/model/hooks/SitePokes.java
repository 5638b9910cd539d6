package dev.ktrail.model.hooks;

import dev.ktrail.decode.Location;
import dev.ktrail.decode.Recent;
import dev.ktrail.model.hooks.Instructions.Shape;
import dev.ktrail.model.hooks.PokeClassifier.Classified;
import dev.ktrail.model.hooks.PokeClassifier.Side;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Works out from a poke who joined or left its site. */
final class SitePokes {
    /** How long after a thread's last sign of registering an ftrace_ops its site pokes are taken to be for that. */
    private static final long REGISTERING_NS = 3_000_000_000L;

    private static final int MAX_THREADS = 64;

    private static final class Registration {
        final LiveTrampoline trampoline;
        long lastNs;

        Registration(LiveTrampoline trampoline, long lastNs) {
            this.trampoline = trampoline;
            this.lastNs = lastNs;
        }
    }

    private final Sites sites;
    private final Trampolines trampolines;
    private final Recent<Integer, Registration> registering = new Recent<>(MAX_THREADS);

    SitePokes(Sites sites, Trampolines trampolines) {
        this.sites = sites;
        this.trampolines = trampolines;
    }

    /** A thread made or rewrote a trampoline, as it does just before it patches that trampoline's sites. */
    void registering(LiveTrampoline trampoline, int tid, Origin origin) {
        trampoline.registered = origin;
        registering.put(tid, new Registration(trampoline, origin.at().monoNs()));
    }

    /** @param unseen the origin of whatever the poke's old bytes show that was not known */
    void callSite(long address, Classified poke, int tid, Origin origin, Origin unseen) {
        Site site = sites.openExact(address, poke.location());
        site.pokedNs = origin.at().monoNs();
        Route from = route(poke.before());
        if (site.state.route() != from || site.state.target() != target(poke.before())) {
            sites.assume(site, implied(poke.before(), site.state, unseen));
        }
        Route to = route(poke.after());
        LiveTrampoline hint = hint(tid, site.pokedNs);
        List<Use> uses;
        if (to == Route.NONE) {
            uses = List.of();
            registering.remove(tid);
        } else if (to.isShared()) {
            uses = shared(site.state, to, hint, origin);
        } else {
            uses = alone(site, poke.after(), origin);
        }
        sites.change(site, uses.isEmpty() ? SiteState.EMPTY : new SiteState(to, target(poke.after()), uses), origin);
    }

    void breakpoint(long address, Classified poke, Origin origin, Origin unseen) {
        Site site = sites.open(address, poke.location());
        site.pokedNs = origin.at().monoNs();
        boolean arms = poke.kind() == PokeKind.KPROBE_INT3 && poke.after().shape() == Shape.INT3;
        if (arms) {
            sites.assume(site, SiteState.EMPTY);
            sites.change(site, new SiteState(Route.INT3, 0, List.of(new Use(origin, Mechanism.KPROBE))), origin);
            return;
        }
        List<Use> uses =
                site.state.route().isBreakpoint() ? site.state.uses() : List.of(new Use(unseen, Mechanism.KPROBE));
        sites.assume(site, new SiteState(poke.after().shape() == Shape.JUMP ? Route.JUMP : Route.INT3, 0, uses));
        if (poke.kind() == PokeKind.KPROBE_INT3) {
            sites.change(site, SiteState.EMPTY, origin);
        }
    }

    private @Nullable LiveTrampoline hint(int tid, long nowNs) {
        Registration registration = registering.get(tid);
        if (registration == null
                || nowNs - registration.lastNs > REGISTERING_NS
                || trampolines.at(registration.trampoline.address) != registration.trampoline) {
            return null;
        }
        registration.lastNs = nowNs;
        return registration.trampoline;
    }

    /** The least that the old bytes of a poke imply. */
    private SiteState implied(Side old, SiteState believed, Origin unseen) {
        Route route = route(old);
        if (route == Route.NONE) {
            return SiteState.EMPTY;
        }
        if (!route.isShared()) {
            return new SiteState(route, target(old), List.of(sole(old, unseen)));
        }
        List<Use> uses = new ArrayList<>(believed.route().isShared() ? believed.uses() : List.of());
        if (uses.isEmpty()) {
            uses.add(new Use(unseen, Mechanism.FTRACE));
            uses.add(new Use(unseen, Mechanism.FTRACE));
        }
        return new SiteState(route, 0, uses);
    }

    private List<Use> shared(SiteState before, Route to, @Nullable LiveTrampoline hint, Origin origin) {
        List<Use> uses = new ArrayList<>(before.uses());
        if (before.route() == Route.SHARED_REGS && to == Route.SHARED) {
            uses.removeIf(Use::needsRegisters);
            return uses.isEmpty() ? List.of(new Use(origin, Mechanism.FTRACE)) : uses;
        }
        if (before.route() == to || (hint != null && hint.callback.isPlaceholder() && !uses.isEmpty())) {
            return uses;
        }
        LiveTrampoline joiner = hint != null && couldJoin(hint, before, to) ? hint : onlyCandidate(before, to);
        Use use = joiner == null ? new Use(origin, Mechanism.FTRACE) : Use.through(joiner, origin);
        use.guessed = true;
        use.incomplete = true;
        uses.add(use);
        return uses;
    }

    /** With no new registration, an ops that is already at work elsewhere has widened its filter. */
    private @Nullable LiveTrampoline onlyCandidate(SiteState before, Route to) {
        LiveTrampoline found = null;
        for (LiveTrampoline trampoline : trampolines.all()) {
            boolean atWork = trampoline.sites + trampoline.sharedSites > 0;
            boolean hasFilter =
                    trampoline.mechanism() == Mechanism.FTRACE || trampoline.mechanism() == Mechanism.KPROBE;
            if (atWork && hasFilter && couldJoin(trampoline, before, to)) {
                if (found != null) {
                    return null;
                }
                found = trampoline;
            }
        }
        return found;
    }

    private static boolean couldJoin(LiveTrampoline trampoline, SiteState before, Route to) {
        boolean hadRegisters = false;
        for (Use use : before.uses()) {
            if (use.trampoline == trampoline
                    || (use.mechanism != Mechanism.FTRACE && use.mechanism == trampoline.mechanism())) {
                return false;
            }
            hadRegisters |= use.needsRegisters();
        }
        if (to == Route.SHARED) {
            return !trampoline.savesRegisters();
        }
        return trampoline.savesRegisters() || (hadRegisters && before.route() != Route.SHARED);
    }

    /** The uses of a site that now calls one user's code. */
    private List<Use> alone(Site site, Side to, Origin origin) {
        SiteState before = site.state;
        Use fresh = sole(to, origin);
        LiveTrampoline trampoline = fresh.trampoline;
        if (before.route() == route(to) && before.target() == target(to)) {
            return before.uses();
        }
        Use survivor = survivor(before, fresh);
        if (survivor == null) {
            fresh.incomplete =
                    fresh.mechanism == Mechanism.LIVEPATCH || fresh.callback == null || !fresh.callback.isKnown();
            return List.of(fresh);
        }
        if (trampoline != null
                && trampoline.isBpf()
                && survivor.trampoline != null
                && survivor.trampoline != trampoline) {
            return List.of(survivor.movedTo(trampoline));
        }
        List<Use> kept = survivor.mechanism == Mechanism.FTRACE ? List.of(survivor) : before.of(survivor.mechanism);
        sites.amend(site, () -> {
            for (Use use : kept) {
                use.mechanism = fresh.mechanism;
                use.trampoline = trampoline;
                use.callback = fresh.callback;
                use.guessed = false;
            }
        });
        return kept;
    }

    private static @Nullable Use survivor(SiteState before, Use sole) {
        if (sole.mechanism != Mechanism.FTRACE && before.has(sole.mechanism)) {
            return before.first(sole.mechanism);
        }
        if (!before.route().isShared()) {
            return null;
        }
        Use anonymous = null;
        for (Use use : before.uses()) {
            if (use.trampoline != null && use.trampoline == sole.trampoline) {
                return use;
            }
            if (anonymous == null && (use.guessed || (use.trampoline == null && use.mechanism == Mechanism.FTRACE))) {
                anonymous = use;
            }
        }
        return anonymous;
    }

    private Use sole(Side side, Origin origin) {
        LiveTrampoline trampoline = trampolines.at(side.patch().target());
        if (trampoline != null) {
            return Use.through(trampoline, origin);
        }
        Use use = new Use(origin, Mechanism.FTRACE);
        Location target = side.target();
        if (target != null && target.module() != null) {
            use.callback = Callback.at(target);
        }
        return use;
    }

    private static Route route(Side side) {
        if (side.route() != null) {
            return side.route();
        }
        return side.shape() == Shape.NOP ? Route.NONE : Route.DIRECT;
    }

    private static long target(Side side) {
        return route(side).isShared() ? 0 : side.patch().target();
    }
}
