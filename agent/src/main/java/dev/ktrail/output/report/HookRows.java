package dev.ktrail.output.report;

import dev.ktrail.model.hooks.state.Hook;
import dev.ktrail.model.timeline.AttachmentLife;
import dev.ktrail.model.timeline.Stretch;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The attachments of a report, within its limits. */
final class HookRows {
    private static final int MAX_ROWS = 10_000;
    /** Function names kept for all storms that have passed, and again for those that stand. */
    private static final int MAX_STORM_NAMES = 150_000;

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

    private final Latest<HookRow> rows = new Latest<>(MAX_ROWS);
    private final Names passedNames = new Names();
    private final Names standingNames = new Names();
    private final Set<Hook.Key> unexpectedInBoot = new HashSet<>();
    private @Nullable String bootId;
    private long unexpected;

    void add(List<AttachmentLife> alike) {
        AttachmentLife first = Collections.min(
                alike, Comparator.comparingLong(life -> life.from().monoNs()));
        AttachmentLife last = Collections.max(
                alike, Comparator.comparingLong(life -> life.to().monoNs()));
        Stretch stretch = new Stretch(
                first.stretch().start(), last.stretch().end(), last.stretch().ending());
        Map<Hook.Key, String> sites = new LinkedHashMap<>();
        alike.forEach(life -> sites.putIfAbsent(life.hook().key(), life.hook().place()));
        if (first.unexpected()) {
            countUnexpected(sites.keySet(), last.to().bootId());
        }
        List<String> places = List.copyOf(sites.values());
        LongSummaryStatistics durations = alike.stream()
                .map(life -> life.stretch().durationNs())
                .filter(Objects::nonNull)
                .mapToLong(Long::longValue)
                .summaryStatistics();
        rows.add(
                new HookRow(
                        new AttachmentLife(
                                first.hook(), first.attachment(), first.unexpected(), stretch, first.redirect()),
                        places.size() == 1 ? places : (stretch.stands() ? standingNames : passedNames).keep(places),
                        places.size(),
                        alike.size(),
                        durations),
                stretch.stands() || first.unexpected());
    }

    private void countUnexpected(Set<Hook.Key> hooks, @Nullable String inBoot) {
        if (!Objects.equals(inBoot, bootId)) {
            bootId = inBoot;
            unexpectedInBoot.clear();
        }
        hooks.forEach(hook -> unexpected += unexpectedInBoot.add(hook) ? 1 : 0);
    }

    /** Oldest first. */
    List<HookRow> rows() {
        return rows.sorted(row -> row.life().from().wallNs());
    }

    long dropped() {
        return rows.dropped();
    }

    /** The hooks that ever had an unexpected attachment, each counted once in a boot. */
    long unexpected() {
        return unexpected;
    }
}
