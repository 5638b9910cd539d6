package dev.ktrail.output.hooks;

import dev.ktrail.format.Units;
import dev.ktrail.model.hooks.state.Actor;
import dev.ktrail.model.hooks.state.Change;
import dev.ktrail.model.hooks.state.HookChange;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The words for the changes of one action, which are alike in all that a line says of them. */
final class HookLine {
    /** Attachments that came this close together are given one age. */
    private static final long SAME_AGE_NS = 5_000_000_000L;

    private HookLine() {}

    static EventLine of(List<HookChange> changes) {
        HookChange first = changes.getFirst();
        HookChange last = changes.getLast();
        List<String> places = changes.stream()
                .collect(Collectors.toMap(
                        change -> change.hook().key(),
                        change -> change.hook().place(),
                        (one, _) -> one,
                        LinkedHashMap::new))
                .values()
                .stream()
                .toList();
        EventLine line = EventLine.line(
                EventLine.sign(first.direction()), first.mechanism().label(), Words.some(places, places.size()));
        line.note(Words.targets(changes.stream().map(HookChange::attachment).toList()));
        boolean leaves = first.direction() == Change.REMOVED;
        line.note(leaves ? age(changes) : null);
        if (places.size() == 1) {
            line.note(
                    last.change() == Change.CHANGED
                            ? "now " + Words.count(last.hook().attachments().size(), "attachment")
                            : null);
            line.note(leaves ? null : Words.sharing(last.hook()));
        }
        Actor user = first.attachment().holder();
        if (first.origin().by() == null && (user != null || first.attachment().by() != null)) {
            line.note(
                    user != null
                            ? "held by " + Words.actor(user)
                            : "made by "
                                    + Words.process(Objects.requireNonNull(
                                            first.attachment().by())));
        }
        if (!leaves) {
            line.note(Words.pins(changes.stream().map(HookChange::attachment).toList()));
            line.alarm(first.hook().onLivepatched(), "on a livepatched function");
            line.alarm(first.isUnexpected(), "UNEXPECTED");
        }
        return line;
    }

    private static @Nullable String age(List<HookChange> changes) {
        Long firstNs = changes.getFirst().lifetimeNs();
        for (HookChange change : changes) {
            Long lifetimeNs = change.lifetimeNs();
            if (firstNs == null || lifetimeNs == null || Math.abs(lifetimeNs - firstNs) > SAME_AGE_NS) {
                return null;
            }
        }
        return firstNs == null ? null : "after " + Units.formatDuration(firstNs);
    }
}
