package dev.ktrail.output.report;

import dev.ktrail.decode.Moment;
import dev.ktrail.model.hooks.state.Actor;
import dev.ktrail.model.hooks.state.Attachment;
import dev.ktrail.model.hooks.state.Hook;
import dev.ktrail.model.timeline.HookLife;
import dev.ktrail.output.hooks.Words;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The hooks of a report, a row for each life. A storm is one row that lists its functions. */
final class HookRows {
    private static final int MAX_ROWS = 10_000;
    /** Function names kept for all storms that have passed, and again for those that stand at a run's end. */
    private static final int MAX_STORM_NAMES = 150_000;

    /**
     * @param places empty for a storm whose names did not fit
     * @param run counts the runs that have started, from 1
     * @param unexpected how many of its {@code count} hooks no rule covers
     * @param fresh how many of those were not already there when the run before ended
     */
    record Row(
            Hook hook,
            List<String> places,
            int count,
            int unexpected,
            int fresh,
            Moment from,
            Moment to,
            boolean removed,
            boolean partial,
            int run) {}

    private record Identified(@Nullable String bootId, Hook.Key key) {}

    /** Lists of names within one budget, in which the oldest are emptied to make room. */
    private static final class Names {
        private final Deque<ArrayList<String>> lists = new ArrayDeque<>();
        private int total;

        List<String> keep(List<String> names) {
            ArrayList<String> kept = new ArrayList<>(names);
            lists.add(kept);
            total += kept.size();
            while (total > MAX_STORM_NAMES) {
                ArrayList<String> oldest = lists.remove();
                total -= oldest.size();
                oldest.clear();
                oldest.trimToSize();
            }
            return kept;
        }
    }

    private final Latest<Row> rows = new Latest<>(MAX_ROWS);
    private final Names passedNames = new Names();
    private final Names standingNames = new Names();
    /** The unexpected hooks that were there when the previous run ended, and when the latest did. */
    private Set<Identified> inherited = Set.of();

    private Set<Identified> left = new HashSet<>();
    private int latestRun;
    private long unexpected;

    void add(HookLife life, int run) {
        if (run != latestRun) {
            inherited = run == latestRun + 1 ? left : Set.of();
            left = new HashSet<>();
            latestRun = run;
        }
        List<Hook> odd = life.hooks().stream()
                .filter(hook -> Boolean.TRUE.equals(hook.unexpected()))
                .toList();
        int fresh = 0;
        for (Hook hook : odd) {
            Identified key = new Identified(life.from().bootId(), hook.key());
            Moment since = hook.since();
            boolean older = since == null || since.monoNs() < life.from().monoNs();
            fresh += older && inherited.contains(key) ? 0 : 1;
            if (!life.removed()) {
                left.add(key);
            }
        }
        unexpected += fresh;
        List<String> places = life.hooks().stream().map(Hook::place).toList();
        List<String> kept = life.isStorm() ? (life.removed() ? passedNames : standingNames).keep(places) : places;
        Row row = new Row(
                life.first(),
                kept,
                places.size(),
                odd.size(),
                fresh,
                life.from(),
                life.to(),
                life.removed(),
                life.partial(),
                run);
        rows.add(row, !life.removed() || !odd.isEmpty());
    }

    /** Oldest first. */
    List<Row> rows() {
        return rows.sorted(row -> row.from().wallNs());
    }

    long dropped() {
        return rows.dropped();
    }

    /** A hook that outlasts a restart of the recorder counts once. */
    long unexpected() {
        return unexpected;
    }

    /** What a hook runs. */
    static String runs(Hook hook) {
        return distinct(
                hook,
                user -> user.label() != null
                        ? user.label()
                        : hook.route().isBreakpoint() ? hook.route().label() : null);
    }

    static String owners(Hook hook) {
        return distinct(hook, Attachment::owner);
    }

    static String makers(Hook hook) {
        return distinct(hook, user -> {
            Actor by = user.origin().by();
            if (by != null && by.own() && !by.inferred()) {
                return "ktrail itself";
            }
            return by != null
                    ? Words.actor(by)
                    : user.holder() == null ? null : "held by " + Words.actor(user.holder());
        });
    }

    private static String distinct(Hook hook, Function<Attachment, @Nullable String> part) {
        return hook.attachments().stream()
                .map(part)
                .filter(Objects::nonNull)
                .distinct()
                .collect(Collectors.joining(", "));
    }
}
