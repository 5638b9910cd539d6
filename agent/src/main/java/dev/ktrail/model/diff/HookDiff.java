package dev.ktrail.model.diff;

import dev.ktrail.model.diff.Omission.Reason;
import dev.ktrail.model.diff.UserMatching.Alike;
import dev.ktrail.model.hooks.state.Attachment;
import dev.ktrail.model.hooks.state.Hook;
import dev.ktrail.model.hooks.state.Mechanism;
import dev.ktrail.model.hooks.state.Sources;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Compares the hooks of two sides. A user is a difference only if the other side would have seen it, and has none that it could be. */
final class HookDiff {
    private static final Comparator<HookPlace> BY_NAME = Comparator.comparing(HookPlace::kind)
            .thenComparing(HookPlace::name)
            .thenComparing(HookPlace::module, Comparator.nullsFirst(Comparator.naturalOrder()));

    /** One side's hooks, by name. */
    private final class Named {
        final KernelView view;
        final Map<HookPlace, List<HookUser>> users = new HashMap<>();

        /** The mechanisms that it has at sites with no name, each of which could be any. */
        final Set<Mechanism> unplaced = EnumSet.noneOf(Mechanism.class);

        Named(KernelView view) {
            this.view = view;
            for (Hook hook : view.state().hooks()) {
                HookPlace place = HookPlace.of(hook.site());
                if (place == null) {
                    unplaced.add(hook.mechanism());
                    omit(view, Reason.UNNAMED_SITE, hook.place());
                    continue;
                }
                for (Attachment attachment : hook.attachments()) {
                    users.computeIfAbsent(place, _ -> new ArrayList<>(1))
                            .add(HookUser.of(
                                    hook.site(), attachment, view.sources().tables()));
                }
            }
        }

        List<HookUser> at(HookPlace place) {
            return users.getOrDefault(place, List.of());
        }
    }

    private final Omissions omissions;
    private final Named a;
    private final Named b;

    /** Whether both sides count attachments alike, so that a probe for each CPU cannot explain another count. */
    private final boolean countsAlike;

    HookDiff(KernelView first, KernelView second, Omissions omissions) {
        this.omissions = omissions;
        a = new Named(first);
        b = new Named(second);
        Sources one = first.sources();
        Sources other = second.sources();
        countsAlike = first.run() != null
                && second.run() != null
                && first.run().sameBoot(second.run())
                && one.tables() == other.tables()
                && one.listsKprobes() == other.listsKprobes();
    }

    List<Difference.OfHook> differences() {
        omitUnlisted(a.view);
        omitUnlisted(b.view);
        return Stream.concat(a.users.keySet().stream(), b.users.keySet().stream())
                .distinct()
                .sorted(BY_NAME)
                .flatMap(this::differences)
                .toList();
    }

    private void omitUnlisted(KernelView view) {
        Sources sources = view.sources();
        if (!sources.listsFunctions()) {
            omit(view, Reason.NO_FUNCTION_LIST);
        }
        if (!sources.listsKprobes()) {
            omit(view, Reason.NO_KPROBE_LIST);
        }
        if (!sources.tables()) {
            omit(view, lackOfTables(sources));
        }
    }

    private static Reason lackOfTables(Sources sources) {
        return sources.links() ? Reason.NO_TABLES : Reason.NO_LINKS;
    }

    private Stream<Difference.OfHook> differences(HookPlace place) {
        boolean byCount = countsAlike
                && Stream.concat(a.at(place).stream(), b.at(place).stream())
                        .anyMatch(user -> user.copies() == HookUser.Copies.UNKNOWN);
        List<Alike> inA = alike(a, place, byCount);
        List<Alike> inB = alike(b, place, byCount);
        omitUnnamed(a, b, place, inA);
        omitUnnamed(b, a, place, inB);
        return Stream.concat(
                        UserMatching.surplus(inA, inB).stream().filter(user -> wouldShow(user, place, a, b)),
                        UserMatching.surplus(inB, inA).stream().filter(user -> wouldShow(user, place, b, a)))
                .map(user -> new Difference.OfHook(
                        place, user.offset(), user.mechanism(), beside(user, a.at(place)), beside(user, b.at(place))))
                .distinct();
    }

    private static List<HookUser> beside(HookUser user, List<HookUser> users) {
        return users.stream()
                .filter(other -> other.isAt(user.offset(), user.mechanism()))
                .toList();
    }

    private static List<Alike> alike(Named side, HookPlace place, boolean byCount) {
        List<Alike> groups = new ArrayList<>();
        HookUser.counted(side.at(place)).forEach((user, count) -> {
            int least = byCount || user.copies() == HookUser.Copies.SEPARATE ? count : 1;
            int most = !byCount && user.copies() == HookUser.Copies.ONE_USER ? 1 : count;
            boolean several = standsForSeveral(user, side.view.sources(), byCount);
            groups.add(new Alike(user, least, several ? Integer.MAX_VALUE : most));
        });
        return groups;
    }

    /** The text lists show one ftrace_ops for all the users behind it, and one link for all of its uprobes. */
    private static boolean standsForSeveral(HookUser user, Sources sources, boolean byCount) {
        if (user.offset() == null) {
            return true;
        }
        if (sources.tables() || user.code() != null) {
            return false;
        }
        return switch (user.mechanism()) {
            case KPROBE -> !sources.kprobeList();
            case FTRACE -> !byCount;
            case null, default -> true;
        };
    }

    /** Where both sides have a user and one cannot name it, they may well be two. */
    private void omitUnnamed(Named side, Named other, HookPlace place, List<Alike> groups) {
        for (Alike group : groups) {
            HookUser user = group.user();
            long counterparts = other.at(place).stream().filter(user::fits).count();
            boolean uncounted = group.least() != group.most() && counterparts != group.most();
            if (counterparts > 0 && (user.code() == null || uncounted)) {
                omit(side.view, Reason.UNNAMED_USER, place.describe(user.offset()));
            }
        }
    }

    /** Whether the side that lacks a user would have shown it. If not, the user is noted as not compared. */
    private boolean wouldShow(HookUser user, HookPlace place, Named having, Named lacking) {
        Sources ours = having.view.sources();
        Sources theirs = lacking.view.sources();
        Reason blind = blindness(user, place, ours, theirs);
        if (blind != null) {
            omit(theirs.tables() ? having.view : lacking.view, blind, place.describe(user.offset()));
            return false;
        }
        if (lacking.unplaced.stream().anyMatch(mechanism -> HookUser.agree(mechanism, user.mechanism()))) {
            omit(lacking.view, Reason.UNNAMED_SITE, place.describe(user.offset()));
            return false;
        }
        return true;
    }

    /** Links show only some BPF programs, and a uprobe's path as it was typed, so they are held only against links. */
    private static @Nullable Reason blindness(HookUser user, HookPlace place, Sources having, Sources lacking) {
        if (lacking.tables()) {
            return place.kind() == HookPlace.Kind.FILE && !having.tables() ? lackOfTables(having) : null;
        }
        return switch (place.kind()) {
            case BPF_FUNCTION -> lackOfTables(lacking);
            case TRACEPOINT, FILE -> lacking.links() && !having.tables() ? null : lackOfTables(lacking);
            case FUNCTION -> {
                if (user.mechanism() == Mechanism.KPROBE) {
                    yield lacking.kprobeList() ? null : Reason.NO_KPROBE_LIST;
                }
                yield lacking.functionList() ? null : Reason.NO_FUNCTION_LIST;
            }
        };
    }

    private void omit(KernelView view, Reason reason, String... places) {
        omissions.add(Difference.What.HOOK, view, reason, places);
    }
}
