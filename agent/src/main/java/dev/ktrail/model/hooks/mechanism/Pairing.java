package dev.ktrail.model.hooks.mechanism;

import dev.ktrail.model.hooks.state.Actor;
import dev.ktrail.model.hooks.state.Description;
import dev.ktrail.model.hooks.state.Evidence;
import dev.ktrail.model.hooks.state.Mechanism;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Decides which attachment of a reading is which known one. Proof goes first, then the process that both have to do
 * with, then elimination. Where two answers fit, neither is given.
 */
final class Pairing {
    /** Each known attachment that is still there, with what the reading says of it. */
    final Map<Member, Description> kept = new LinkedHashMap<>();

    final List<Member> gone = new ArrayList<>();
    final List<Member> newcomers = new ArrayList<>();

    /** Whether one of several has gone, and it cannot be told which. */
    boolean lostTrack;

    private final Attribution attribution;
    private final Occasion occasion;
    private final List<Member> known;
    private final List<Description> listed;

    Pairing(List<Member> members, ListedSites.@Nullable Entry entry, Attribution attribution, Occasion occasion) {
        this.attribution = attribution;
        this.occasion = occasion;
        known = new ArrayList<>(members);
        listed = new ArrayList<>(entry == null ? List.of() : entry.attachments);
        if (entry != null) {
            entry.groups.forEach(this::keepGroup);
        }
        pairWhere((member, what) -> member.what.identity().proves(what.identity())
                && (member.what.program() == null) == (what.program() == null));
        pairWhere((member, what) -> member.fits(what) && member.what.identity().proves(what.identity()));
        for (Member member : known) {
            if (member.certain != null && listed.stream().noneMatch(member::fits)) {
                member.what = listed.stream()
                                .anyMatch(what -> Objects.requireNonNull(member.certain)
                                        .identity()
                                        .fits(what.identity()))
                        ? member.certain
                        : member.what;
            }
        }
        pairWhere((member, what) -> member.fits(what) && attribution.isRelated(what, member.origin.by(), occasion));
        while (!known.isEmpty()) {
            eliminate();
        }
        listed.forEach(what -> newcomers.add(new Member(what, occasion.origin())));
    }

    /** All that an unlisted ftrace_ops was known to serve are taken to be there still. */
    private void keepGroup(Description group) {
        List<Member> served = known.stream()
                .filter(member -> member.fits(group) && member.what.sharesOps(group))
                .toList();
        for (Member member : served) {
            known.remove(member);
            kept.put(member, member.what.plus(group).through(group.trampoline()));
        }
        if (served.isEmpty()) {
            listed.add(group);
        }
    }

    private void pairWhere(BiPredicate<Member, Description> test) {
        for (Member member : List.copyOf(known)) {
            listed.stream().filter(what -> test.test(member, what)).findFirst().ifPresent(what -> pair(member, what));
        }
    }

    private void pair(Member member, Description what) {
        known.remove(member);
        listed.remove(what);
        kept.put(member, what);
    }

    /** Settles the member with the fewest candidates, together with those that have no others. */
    private void eliminate() {
        Map<Member, List<Description>> candidates = new LinkedHashMap<>();
        known.forEach(member -> candidates.put(member, candidates(member)));
        List<Description> fewest = Collections.min(candidates.values(), Comparator.comparingInt(List::size));
        Set<Description> choice = Set.copyOf(fewest);
        List<Member> rivals = known.stream()
                .filter(member -> choice.containsAll(Objects.requireNonNull(candidates.get(member))))
                .toList();
        if (!fewest.isEmpty() && rivals.size() > fewest.size()) {
            lostTrack = true;
            Member.merge(rivals, occasion.origin().at());
        } else if (choice.size() > 1) {
            undecided(rivals, fewest);
        }
        for (int index = 0; index < rivals.size(); index++) {
            if (index < fewest.size()) {
                pair(rivals.get(index), fewest.get(index));
            } else {
                known.remove(rivals.get(index));
                gone.add(rivals.get(index));
            }
        }
    }

    /** Those that have to do with other processes are passed over, unless nothing else is left. */
    private List<Description> candidates(Member member) {
        Actor by = member.origin.by();
        List<Description> fitting = listed.stream()
                .filter(what -> member.fits(what)
                        && (member.origin.evidence() != Evidence.OBSERVED
                                || !attribution.isAnothers(what, by, occasion)))
                .toList();
        List<Description> unclaimed = by == null || fitting.size() < 2
                ? fitting
                : fitting.stream()
                        .filter(what -> attribution.related(what, occasion).isEmpty())
                        .toList();
        return unclaimed.isEmpty() ? fitting : unclaimed;
    }

    /**
     * Any pairing of these would be a guess. It does no harm among attachments that look alike, until one of them goes.
     */
    private void undecided(List<Member> rivals, List<Description> candidates) {
        Description first = candidates.getFirst();
        boolean alike = candidates.stream()
                .allMatch(what -> what.mechanism() == first.mechanism()
                        && what.callback().inModule() == first.callback().inModule()
                        && (!what.callback().inModule() || what.callback().equals(first.callback()))
                        && (what.mechanism() == Mechanism.KPROBE
                                || what.callback().equals(first.callback()))
                        && Objects.equals(what.program(), first.program())
                        && what.custody().holders().equals(first.custody().holders()));
        List<Member> all = new ArrayList<>(rivals);
        for (Description what : candidates.subList(rivals.size(), candidates.size())) {
            listed.remove(what);
            newcomers.add(new Member(what, occasion.origin()));
            all.add(newcomers.getLast());
        }
        if (alike) {
            all.forEach(member -> member.twins = occasion.origin().monoNs());
            return;
        }
        Member.confuse(all, occasion.origin().at());
        rivals.forEach(member -> member.contested = member.origin.by() == null);
    }
}
