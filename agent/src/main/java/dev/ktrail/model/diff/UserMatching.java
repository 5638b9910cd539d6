package dev.ktrail.model.diff;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Finds the users of a place on one side that the other side cannot account for. A user that is partly unknown fits
 * several, but stands for only so many, so this is a bipartite matching.
 */
final class UserMatching {
    /** Attachments that are alike, and how many different users they are at least and at most. */
    record Alike(HookUser user, int least, int most) {}

    private final List<Alike> offered;
    private final List<List<HookUser>> taken = new ArrayList<>();

    private UserMatching(List<Alike> offered) {
        this.offered = offered;
        offered.forEach(_ -> taken.add(new ArrayList<>()));
    }

    static List<HookUser> surplus(List<Alike> ours, List<Alike> theirs) {
        List<HookUser> known = theirs.stream().map(Alike::user).toList();
        UserMatching matching = new UserMatching(theirs);
        List<HookUser> surplus = new ArrayList<>();
        // Whoever has a place keeps one, so those that the other side has just so go first.
        ours.stream()
                .sorted(Comparator.comparing(alike -> !known.contains(alike.user())))
                .forEach(alike -> {
                    if (!Collections.nCopies(alike.least(), alike.user()).stream()
                            .allMatch(user -> matching.place(user, new HashSet<>()))) {
                        surplus.add(alike.user());
                    }
                });
        return surplus;
    }

    /** Looks for an augmenting path. */
    private boolean place(HookUser user, Set<Integer> tried) {
        for (int index = 0; index < offered.size(); index++) {
            if (offered.get(index).user().fits(user) && tried.add(index) && makeRoom(index, tried)) {
                taken.get(index).add(user);
                return true;
            }
        }
        return false;
    }

    private boolean makeRoom(int index, Set<Integer> tried) {
        List<HookUser> users = taken.get(index);
        if (users.size() < offered.get(index).most()) {
            return true;
        }
        for (HookUser user : users.stream().distinct().toList()) {
            if (place(user, tried)) {
                return users.remove(user);
            }
        }
        return false;
    }
}
