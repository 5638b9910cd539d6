package dev.ktrail.output.report;

import dev.ktrail.decode.Moment;
import dev.ktrail.model.hooks.Actor;
import dev.ktrail.model.hooks.Hook;
import dev.ktrail.model.timeline.HookLife;
import dev.ktrail.output.hooks.Words;
import java.util.List;
import java.util.Objects;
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
     */
    record Row(
            Hook hook,
            List<String> places,
            int count,
            int unexpected,
            Moment from,
            Moment to,
            boolean removed,
            int run) {}

    private final Latest<Row> rows = new Latest<>(MAX_ROWS);
    private int passedNames;
    private int standingNames;
    private long unexpected;

    void add(HookLife life, int run) {
        int count = life.hooks().size();
        List<Hook> odd = life.hooks().stream()
                .filter(hook -> Boolean.TRUE.equals(hook.unexpected()))
                .toList();
        List<String> places = !life.isStorm() || reserve(count, life.removed())
                ? life.hooks().stream().map(Hook::place).toList()
                : List.of();
        Row row = new Row(life.first(), places, count, odd.size(), life.from(), life.to(), life.removed(), run);
        rows.add(row, !life.removed() || !odd.isEmpty());
        unexpected += odd.size();
    }

    private boolean reserve(int names, boolean passed) {
        if ((passed ? passedNames : standingNames) + names > MAX_STORM_NAMES) {
            return false;
        }
        passedNames += passed ? names : 0;
        standingNames += passed ? 0 : names;
        return true;
    }

    /** Oldest first. */
    List<Row> rows() {
        return rows.sorted(row -> row.from().wallNs());
    }

    long dropped() {
        return rows.dropped();
    }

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
        return distinct(hook, Hook.User::owner);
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

    private static String distinct(Hook hook, Function<Hook.User, @Nullable String> part) {
        return hook.users().stream()
                .map(part)
                .filter(Objects::nonNull)
                .distinct()
                .collect(Collectors.joining(", "));
    }
}
