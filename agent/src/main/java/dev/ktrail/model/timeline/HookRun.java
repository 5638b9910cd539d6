package dev.ktrail.model.timeline;

import dev.ktrail.model.hooks.state.Actor;
import dev.ktrail.model.hooks.state.Attachment;
import dev.ktrail.model.hooks.state.Change;
import dev.ktrail.model.hooks.state.Description;
import dev.ktrail.model.hooks.state.HookChange;
import dev.ktrail.model.hooks.state.Mechanism;
import dev.ktrail.model.hooks.state.Site;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Like changes by one process in quick succession: an event each, told as one line, or if they are many one storm. */
final class HookRun implements OpenEvent {
    /** The most sites whose changes stay events of their own. */
    static final int MAX_SINGLE = 100;

    /** Bounds a run at few sites, as of a probe for each CPU. */
    private static final int MAX_MEMBERS = 10_000;

    /** The kernel patches in batches, and may be kept from running between two. */
    private static final long STORM_QUIET_NS = 3_000_000_000L;

    /** @param pid negative where no process is known */
    record Key(int pid, Mechanism mechanism, Change direction) {}

    private record Kind(@Nullable String owner, @Nullable String label) {}

    private record Member(HookChange change, EventQueue.Slot slot, boolean replayed) {}

    /** What the changes of one line have in common, so that nothing that it says is true only of some. */
    private record Line(
            @Nullable Boolean unexpected,
            boolean onLivepatched,
            boolean duringGap,
            boolean byKnown,
            @Nullable String owner,
            @Nullable Object user) {
        static Line of(HookChange change) {
            Attachment attachment = change.attachment();
            Actor holder = attachment.holder();
            boolean byKnown = change.origin().by() != null;
            return new Line(
                    change.unexpected(),
                    change.hook().onLivepatched(),
                    change.origin().duringGap(),
                    byKnown,
                    attachment.what().callback().inModule() ? attachment.owner() : null,
                    byKnown ? null : holder != null ? holder : attachment.by());
        }
    }

    private final EventQueue queue;
    private final Counters counters;
    private final List<Member> members = new ArrayList<>();
    private Set<Site.Key> sites = new HashSet<>();
    private List<String> functions = new ArrayList<>();
    private final Map<Kind, Attachment> kinds = new LinkedHashMap<>();
    private @Nullable Description common;
    private final long firstNs;
    private long quietNs = QUIET_NS;
    private long lastNs;
    private long lastRecordNs;
    private int unexpected;
    private boolean live;
    private boolean ended;

    HookRun(EventQueue queue, Counters counters, long nowNs) {
        this.queue = queue;
        this.counters = counters;
        this.firstNs = nowNs;
    }

    boolean takesMore(long nowNs) {
        return !ended && nowNs - lastNs < quietNs && nowNs - firstNs < MAX_NS && members.size() < MAX_MEMBERS;
    }

    /** Its thread has turned to the opposite change. */
    void end() {
        ended = true;
    }

    void add(HookChange change, long nowNs, boolean replayed) {
        lastNs = nowNs;
        lastRecordNs = change.origin().monoNs();
        live |= !replayed;
        Description what = change.attachment().what();
        common = common == null || common.equals(what) ? what : common.common(what);
        kinds.putIfAbsent(
                new Kind(change.attachment().owner(), change.attachment().label()), change.attachment());
        unexpected += change.isUnexpected() ? 1 : 0;
        String function = change.hook().function();
        if (sites.add(change.hook().site().key()) && function != null) {
            functions.add(function);
        }
        // An agent loads and attaches its programs one by one.
        quietNs = Math.max(quietNs, isStorm() ? STORM_QUIET_NS : what.program() != null ? PATIENT_NS : 0);
        if (!isStorm()) {
            members.add(new Member(change, queue.reserve(), replayed));
        }
        if (!replayed) {
            counters.changed(change);
        }
    }

    @Override
    public long deadlineNs() {
        return lastNs + (ended ? Math.min(quietNs, isStorm() ? 0 : QUIET_NS) : quietNs);
    }

    @Override
    public void seal() {
        ended = true;
        Map<Line, List<HookChange>> lines = new HashMap<>();
        for (Member member : members) {
            if (isStorm() || member.replayed) {
                member.slot.decide(null);
            } else {
                List<HookChange> line = lines.computeIfAbsent(Line.of(member.change), _ -> new ArrayList<>());
                line.add(member.change);
                member.slot.decide(event(member.change, new Detail.HookChanged(member.change, line, _ -> true)));
            }
        }
        if (isStorm() && live) {
            members.getFirst().slot.decide(storm(members.getFirst().change));
        }
        members.clear();
        kinds.clear();
        sites = Set.of();
        functions = List.of();
    }

    private boolean isStorm() {
        return sites.size() > MAX_SINGLE;
    }

    private TimelineEvent storm(HookChange first) {
        Attachment all = new Attachment(
                0, Objects.requireNonNull(common), first.attachment().origin(), 0);
        return event(
                first,
                new Detail.Storm(
                        first.hook().only(all),
                        first.direction(),
                        sites.size(),
                        lastRecordNs - first.origin().monoNs(),
                        List.copyOf(kinds.values()),
                        Collections.unmodifiableList(functions),
                        first.unexpected() == null && unexpected == 0 ? null : unexpected));
    }

    private static TimelineEvent event(HookChange change, Detail detail) {
        return TimelineEvent.of(
                change.origin(),
                change.mechanism().label() + "@" + change.hook().site().name(),
                false,
                detail);
    }
}
