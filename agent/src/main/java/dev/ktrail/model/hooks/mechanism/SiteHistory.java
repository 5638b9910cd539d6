package dev.ktrail.model.hooks.mechanism;

import dev.ktrail.model.hooks.mechanism.Clue.Destination;
import dev.ktrail.model.hooks.state.Actor;
import dev.ktrail.model.hooks.state.Attachment;
import dev.ktrail.model.hooks.state.Callback;
import dev.ktrail.model.hooks.state.Description;
import dev.ktrail.model.hooks.state.Evidence;
import dev.ktrail.model.hooks.state.Identity;
import dev.ktrail.model.hooks.state.Mechanism;
import dev.ktrail.model.hooks.state.Origin;
import dev.ktrail.model.hooks.state.Route;
import dev.ktrail.model.hooks.state.Site;
import dev.ktrail.model.hooks.state.SiteChange;
import dev.ktrail.model.hooks.state.SiteState;
import dev.ktrail.model.hooks.state.TrampolineCode;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Works out what happened at one site, from its attachments so far, the clues since, and the reading that followed them.
 * It changes nothing outside itself.
 */
final class SiteHistory {
    private static final long ID_MASK = (1L << 56) - 1;

    /** With neither member it shows nothing, or is a touch that a member may yet claim. */
    private static final class Step {
        Origin origin;

        @Nullable
        Member joined;

        @Nullable
        Member left;

        final Route route;
        final long target;
        boolean silent;

        Step(Origin origin, Route route, long target) {
            this.origin = origin;
            this.route = route;
            this.target = target;
        }
    }

    private final FtraceMechanism ftrace;
    private final Attribution attribution;
    private final SiteState start;
    private final List<Member> initial = new ArrayList<>();
    private final List<Member> members = new ArrayList<>();
    private final List<Step> steps = new ArrayList<>();
    private final List<Step> touches = new ArrayList<>(0);
    private Site site;
    private Route route;
    private long target;
    private boolean awaitsPoke;

    /** Sets apart the ids of what came while no recorder ran. */
    private long resumedNs;

    SiteHistory(SiteState start, FtraceMechanism ftrace, Attribution attribution) {
        this.ftrace = ftrace;
        this.attribution = attribution;
        this.start = start;
        site = start.site();
        route = start.route();
        target = start.target();
        start.attachments().forEach(attachment -> initial.add(new Member(attachment)));
        members.addAll(initial);
    }

    /** Whether the reading shows a change whose record is most likely still to come. */
    boolean awaitsPoke() {
        return awaitsPoke;
    }

    /**
     * @param listable whether readings cover the site, so that a user whom none has shown cannot be older than they are
     * @param swept what one switch has put back at this site; null unless that is what the clue is part of
     */
    void follow(Clue clue, boolean listable, @Nullable List<Description> swept) {
        switch (clue) {
            case Clue.Rerouted poke -> reroute(poke, listable, swept);
            case Clue.Touched touch -> touches.add(step(touch.origin(), null, null));
            case Clue.Swapped swap -> swap(swap);
            case Clue.Released released ->
                matching(released.which()).forEach(member -> release(member, released.origin()));
            case Clue.Redirected redirected ->
                matching(what -> what.mechanism() == Mechanism.FTRACE
                                && what.trampoline() == redirected.trampoline()
                                && what.callback().dispatcher() == null)
                        .forEach(member ->
                                redirect(member, member.what.with(redirected.callback()), redirected.origin()));
        }
    }

    private void reroute(Clue.Rerouted poke, boolean listable, @Nullable List<Description> swept) {
        Origin origin = poke.origin();
        Destination to = poke.to();
        assume(
                poke.from(),
                listable
                        ? new Origin(origin.at(), null, null, Evidence.INFERRED, false, false)
                        : Origin.baseline(origin.at()));
        if (to.route() == Route.NONE) {
            leaveTogether(List.copyOf(members), origin, swept != null);
            return;
        }
        Route from = route;
        long fromTarget = target;
        route = to.route();
        target = to.target();
        if (from == Route.NONE && swept != null && !swept.isEmpty()) {
            swept.forEach(what -> join(new Member(what, origin), origin));
        } else if (route.isShared()) {
            share(poke, from);
        } else if (from == Route.NONE) {
            Member member = new Member(ftrace.user(to, true), origin);
            member.certain = ftrace.user(to, false);
            join(member, origin);
        } else if (!route.isBreakpoint() && (from != route || fromTarget != target)) {
            leaveAlone(to, from, origin);
        }
        step(origin, null, null);
    }

    /** A site that calls the trampoline itself is poked next, but one that is shared is not. */
    private void swap(Clue.Swapped swap) {
        List<Member> programs = route.isShared() ? matching(what -> what.mechanism() == Mechanism.BPF) : List.of();
        programs.forEach(member -> member.what = member.what.through(swap.trampoline()));
        if (!programs.isEmpty()) {
            touches.add(step(swap.origin(), null, null));
        }
    }

    /** Brings what is believed in line with a poke's old bytes, which are certain. */
    private void assume(Destination from, Origin unseen) {
        boolean agrees = route == from.route()
                ? target == from.target() || target == 0
                : (route.isShared() && from.route().isShared())
                        || (route.isBreakpoint() && from.route().isBreakpoint());
        boolean wasShared = route.isShared();
        route = from.route();
        target = from.target();
        if (agrees) {
            return;
        }
        Description user = from.user() == null ? null : ftrace.user(from, false);
        matching(what -> from.route() == Route.NONE
                        || (user != null && !what.identity().fits(user.identity())))
                .forEach(member -> leave(member, unseen).silent = true);
        int least = user != null ? 1 : route.isShared() && !wasShared ? 2 : 0;
        while (members.size() < least) {
            join(new Member(user == null ? Description.SOME_OPS : user, unseen), unseen).silent = true;
        }
    }

    /** The common caller has two forms, and only a user that wants registers takes a site from one to the other. */
    private void share(Clue.Rerouted poke, Route from) {
        Destination joiner = poke.joiner();
        TrampolineCode trampoline = joiner == null ? null : joiner.trampoline();
        if (from == Route.SHARED_REGS && route == Route.SHARED) {
            leaveTogether(matching(FtraceMechanism::needsRegisters), poke.origin(), false);
        } else if (from != route && (trampoline == null || !trampoline.isPlaceholder() || members.isEmpty())) {
            Description certain = from == Route.SHARED || route == Route.SHARED
                    ? Description.SOME_OPS.with(Identity.UNKNOWN.with(Identity.Kind.REGISTERS, from == Route.SHARED))
                    : Description.SOME_OPS;
            Description guess = joiner == null ? certain : ftrace.user(joiner, true);
            Member member = new Member(matching(guess::sharesOps).isEmpty() ? guess : certain, poke.origin());
            member.certain = certain;
            join(member, poke.origin());
        }
    }

    /** The site now calls one user's own code. */
    private void leaveAlone(Destination to, Route from, Origin origin) {
        Description user = ftrace.user(to, false);
        List<Member> staying = matching(what -> what.identity().fits(user.identity()) && what.sharesOps(user));
        if (staying.isEmpty() && (from.isShared() || from == route)) {
            List<Member> possible = matching(what -> what.identity().fits(user.identity()));
            if (possible.size() > 1) {
                Member.merge(possible, origin.at());
            }
            staying = possible.stream().limit(1).toList();
        }
        List<Member> leaving = new ArrayList<>(members);
        leaving.removeAll(staying);
        if (staying.isEmpty()) {
            Origin joined = from.isShared() ? origin.orEarlier() : origin;
            join(new Member(ftrace.user(to, true), joined), joined);
        }
        leaveTogether(leaving, origin, false);
        boolean swapped = false;
        for (Member member : staying) {
            swapped |= user.mechanism() == Mechanism.BPF
                    && member.what.trampoline() != 0
                    && member.what.trampoline() != target;
            if (to.trampoline() == null && from == Route.DIRECT && member.what.mechanism() == Mechanism.FTRACE) {
                redirect(member, member.what.with(user.callback()), origin);
            } else {
                member.what = member.what.plus(user).through(user.trampoline());
            }
        }
        // Each program that comes or goes makes a new trampoline.
        if (swapped) {
            touches.add(step(origin, null, null));
        }
    }

    /** Only the last to leave a site causes a poke, unless one action took them all. */
    private void leaveTogether(List<Member> leaving, Origin origin, boolean oneAction) {
        confuseTwinsOf(leaving, origin);
        for (Member member : leaving) {
            leave(
                    member,
                    oneAction || leaving.size() == 1 || isMakerOrHolder(origin.thread(), member)
                            ? ending(member, origin)
                            : ending(member, origin.orEarlier()));
        }
    }

    private static boolean isMakerOrHolder(@Nullable Actor thread, Member member) {
        return thread != null
                && (thread.isProcess(member.origin.by())
                        || member.what.custody().holders().stream().anyMatch(thread::isProcess));
    }

    /** A kworker only finishes a removal, and so does the recorder if it was looking at a link just then. */
    private static Origin ending(Member member, Origin origin) {
        Actor thread = origin.thread();
        Actor remover = Attribution.remover(member.what);
        List<String> pins = member.what.custody().pins();
        if (thread == null || origin.by() == null) {
            return origin.probablyBy(origin.duringGap() ? null : remover);
        }
        if (!thread.kernelThread() && !(thread.own() && member.what.program() != null)) {
            return origin;
        }
        return origin.probablyBy(remover != null || (pins != null && !pins.isEmpty()) ? remover : member.origin.by());
    }

    private void release(Member member, Origin origin) {
        Step touch = claim(candidate -> candidate.isProcess(origin.by()), member);
        if (touch != null) {
            touch.left = member;
            members.remove(member);
        } else {
            leave(member, ending(member, origin));
        }
    }

    /** Takes in what the reading says. */
    void compare(ListedSites.@Nullable Entry entry, Occasion occasion) {
        boolean wasEmpty = members.isEmpty();
        Route believed = route;
        Pairing pairing = new Pairing(members, entry, attribution, occasion);
        // With tables on one side only, the other counts several users of one ops as one.
        boolean recounted = !wasEmpty
                && entry != null
                && occasion.sources().tables() != occasion.previous().tables();
        resumedNs = occasion.kind() == Occasion.Kind.RESUMED ? occasion.origin().monoNs() : 0;
        if (entry != null) {
            site = site.or(entry.site);
            if (wasEmpty || occasion.sources().covers(site.kind(), Mechanism.FTRACE)) {
                target = entry.target != 0 || entry.route != route ? entry.target : target;
                route = entry.route;
            }
        }
        pairing.kept.forEach((member, listed) -> keep(member, listed, occasion));
        List<Member> gone = pairing.gone.stream()
                .filter(member -> occasion.isFirst()
                        || !occasion.compares(site.kind(), member.what.mechanism())
                        || occasion.sources().covers(site.kind(), member.what.mechanism()))
                .toList();
        confuseTwinsOf(gone, occasion.origin());
        boolean soleDifference = gone.size() + pairing.newcomers.size() == 1
                && touches.size() == 1
                && site.kind() != Site.Kind.TRACEPOINT;
        int unexplained = 0;
        // One struct is not registered twice at a time, so its old life ends first.
        Set<Long> arriving = pairing.newcomers.stream()
                .map(Member::object)
                .filter(Objects::nonNull)
                .collect(Collectors.toSet());
        Map<Boolean, List<Member>> replaced =
                gone.stream().collect(Collectors.partitioningBy(member -> arriving.contains(member.object())));
        Route listedRoute = route;
        long listedTarget = target;
        for (Member member : Objects.requireNonNull(replaced.get(true))) {
            unexplained += depart(member, occasion, false, recounted) ? 1 : 0;
        }
        route = listedRoute;
        target = listedTarget;
        for (Member member : pairing.newcomers) {
            unexplained += arrive(member, occasion, soleDifference, recounted) ? 1 : 0;
        }
        for (Member member : Objects.requireNonNull(replaced.get(false))) {
            unexplained += depart(member, occasion, soleDifference, recounted) ? 1 : 0;
        }
        boolean needsPoke =
                wasEmpty || members.isEmpty() || believed.isShared() != route.isShared() || route == Route.DIRECT;
        boolean patched =
                site.kind() != Site.Kind.TRACEPOINT && site.kind() != Site.Kind.UPROBE && site.address() != null;
        awaitsPoke = unexplained > 0
                && (pairing.lostTrack || (patched && needsPoke))
                && !occasion.isFirst()
                && !occasion.origin().duringGap();
        step(occasion.origin(), null, null);
    }

    private void keep(Member member, Description listed, Occasion occasion) {
        Description was = member.what;
        boolean proven = was.identity().proves(listed.identity()) && was.stamp() == listed.stamp();
        if (occasion.isFirst() && !(proven && occasion.kind() == Occasion.Kind.RESUMED)) {
            member.what = listed;
            member.origin = Origin.baseline(occasion.origin().at());
            member.id = 0;
            member.twins = 0;
            return;
        }
        Description now = listed.plus(was);
        boolean settled = initial.contains(member);
        if (!settled && attribution.isDoubtful(listed, member.origin.by(), occasion)) {
            member.origin = member.origin.orEarlier();
            member.contested = true;
        }
        if (settled && now.mechanism() != was.mechanism()) {
            // It has been shown as some ftrace_ops, so the correction has to show too.
            leave(member, occasion.origin());
            join(new Member(now, member.origin), occasion.origin());
        } else if (settled
                && proven
                && was.mechanism() == Mechanism.FTRACE
                && was.callback().name() != null
                && !was.callback().name().equals(now.callback().name())) {
            redirect(member, now, occasion.origin());
        } else {
            member.what = now;
        }
    }

    /** Returns whether nothing but the reading tells of it. */
    private boolean arrive(Member member, Occasion occasion, boolean soleDifference, boolean recounted) {
        Origin origin = occasion.origin();
        boolean news = !(recounted && member.what.mechanism() == Mechanism.FTRACE)
                && occasion.compares(site.kind(), member.what.mechanism());
        if (occasion.isFirst() || !news) {
            member.origin = Origin.baseline(origin.at());
            join(member, origin).silent = !news;
            return news;
        }
        Step touch = claim(
                thread -> attribution.isRelated(member.what, thread, occasion)
                        || (soleDifference && !attribution.isAnothers(member.what, thread, occasion)),
                member);
        if (touch != null) {
            member.origin = touch.origin;
            touch.joined = member;
            members.add(member);
            return false;
        }
        if (member.what.mechanism() == Mechanism.FTRACE
                && member.what.callback().equals(Callback.UNKNOWN)
                && member.what.identity().get(Identity.Kind.OPS) == null) {
            member.what = ftrace.registered(
                    attribution.justRegistered(
                            occasion,
                            address -> !matching(what -> what.trampoline() == address)
                                    .isEmpty()),
                    member.what);
        }
        Origin found = origin.probablyBy(attribution.maker(member.what, occasion));
        member.origin = found;
        join(member, found);
        return true;
    }

    private boolean depart(Member member, Occasion occasion, boolean soleDifference, boolean recounted) {
        boolean news = !(recounted && member.what.mechanism() == Mechanism.FTRACE)
                && occasion.compares(site.kind(), member.what.mechanism())
                && occasion.sources().covers(site.kind(), member.what.mechanism());
        Step touch = news
                ? claim(
                        thread -> soleDifference
                                || thread.isProcess(member.origin.by())
                                || attribution.isRelated(member.what, thread, occasion),
                        member)
                : null;
        if (touch != null) {
            touch.origin = ending(member, touch.origin);
            touch.left = member;
            members.remove(member);
            return false;
        }
        leave(member, ending(member, occasion.origin())).silent = !news;
        return news;
    }

    /** The first touch that can have been for a member, by a thread that passes the test. */
    private @Nullable Step claim(Predicate<Actor> thread, Member member) {
        boolean touchable = member.what.mechanism() == Mechanism.BPF || member.what.mechanism() == Mechanism.TRACEPOINT;
        for (Step touch : touchable ? touches : List.<Step>of()) {
            Actor actor = touch.origin.thread();
            if (actor != null
                    && thread.test(actor)
                    && (!members.contains(member)
                            || !member.origin.dated()
                            || member.origin.monoNs() < touch.origin.monoNs())) {
                touches.remove(touch);
                return touch;
            }
        }
        return null;
    }

    private void confuseTwinsOf(List<Member> leaving, Origin origin) {
        for (Member member : leaving) {
            long tag = member.twins;
            if (tag == 0) {
                continue;
            }
            List<Member> twins =
                    members.stream().filter(other -> other.twins == tag).toList();
            if (!new HashSet<>(leaving).containsAll(twins)) {
                Member.confuse(twins, origin.at());
            }
        }
    }

    private void redirect(Member member, Description now, Origin origin) {
        Member moved = new Member(now, member.origin);
        moved.id = id(member);
        moved.twins = member.twins;
        members.set(members.indexOf(member), moved);
        step(origin, moved, member);
    }

    private Step join(Member member, Origin origin) {
        members.add(member);
        return step(origin, member, null);
    }

    private Step leave(Member member, Origin origin) {
        members.remove(member);
        Step step = step(origin, null, member);
        if (members.isEmpty()) {
            route = Route.NONE;
            target = 0;
        }
        return step;
    }

    private Step step(Origin origin, @Nullable Member joined, @Nullable Member left) {
        Step step = new Step(origin, route, target);
        step.joined = joined;
        step.left = left;
        steps.add(step);
        return step;
    }

    private List<Member> matching(Predicate<Description> test) {
        List<Member> found = new ArrayList<>(0);
        for (Member member : members) {
            if (test.test(member.what)) {
                found.add(member);
            }
        }
        return found;
    }

    /** In time order; none if nothing is different. */
    List<SiteChange> changes() {
        members.forEach(this::id);
        for (Step step : steps) {
            if (step.joined != null) {
                id(step.joined);
            }
        }
        List<SiteChange> changes = new ArrayList<>();
        List<Member> present = new ArrayList<>(initial);
        SiteState shown = start;
        SiteState before = state(present, start.route(), start.target());
        for (Step step : steps) {
            int place = step.left == null ? present.size() : present.indexOf(step.left);
            present.remove(step.left);
            if (step.joined != null) {
                present.add(place, step.joined);
            }
            SiteState after = state(present, step.route, step.target);
            Attachment joined = step.silent || step.joined == null ? null : attachment(step.joined);
            Attachment left = step.silent || step.left == null ? null : attachment(step.left);
            if (site.kind() != Site.Kind.TRACEPOINT && touches.contains(step) && after.has(Mechanism.BPF)) {
                // A program came and went again, or went unlisted.
                joined = left = new Attachment(0, BpfMechanism.behind(step.target), step.origin, 0);
            }
            if (joined != null || left != null || !after.equals(shown)) {
                boolean contested = step.joined != null && step.joined.contested;
                changes.add(
                        new SiteChange(contested ? step.origin.orEarlier() : step.origin, before, after, joined, left));
                shown = after;
            }
            before = after;
        }
        return changes;
    }

    private SiteState state(List<Member> present, Route at, long to) {
        // A touch is noted before it is known what it did.
        Route known = at == Route.NONE ? Route.TRACEPOINT : at;
        if (present.isEmpty()) {
            return SiteState.empty(site);
        }
        Attachment[] attachments = new Attachment[present.size()];
        for (int index = 0; index < attachments.length; index++) {
            attachments[index] = attachment(present.get(index));
        }
        return new SiteState(site, known, to, List.of(attachments));
    }

    /** The states of a site with a probe for each CPU share theirs. */
    private Attachment attachment(Member member) {
        if (member.settled == null) {
            member.settled = new Attachment(member.id, member.what, member.origin, member.twins);
        }
        return member.settled;
    }

    /**
     * An id is made of names, so that two looks at one running kernel agree on it, and of the time of attaching where that
     * was seen. A link's number needs no time. Of an address it takes the place in the page, which gives nothing away.
     */
    private long id(Member member) {
        if (member.id == 0) {
            Description what = member.what;
            Long link = what.identity().get(Identity.Kind.LINK);
            long bornNs = member.origin.evidence() == Evidence.BASELINE ? resumedNs : member.origin.monoNs();
            long place = Identity.hash(
                    member.origin.at().bootId(),
                    site.name(),
                    what.mechanism(),
                    site.address() == null ? 0 : site.key().number() & 0xfff);
            long id = link != null
                    ? Identity.hash(place, link)
                    : Identity.hash(
                            place,
                            bornNs,
                            what.name(),
                            what.callback().name(),
                            what.identity().get(Identity.Kind.PROGRAM),
                            what.identity().get(Identity.Kind.PERF_EVENT));
            while ((id & ID_MASK) == 0 || isTaken(id & ID_MASK)) {
                id = Identity.hash(id);
            }
            member.id = id & ID_MASK;
        }
        return member.id;
    }

    private boolean isTaken(long id) {
        for (Member member : members) {
            if (member.id == id) {
                return true;
            }
        }
        return false;
    }
}
