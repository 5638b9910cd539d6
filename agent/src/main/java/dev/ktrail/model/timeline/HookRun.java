package dev.ktrail.model.timeline;

import dev.ktrail.model.hooks.Change;
import dev.ktrail.model.hooks.HookChange;
import dev.ktrail.model.hooks.Mechanism;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Like changes by one thread in quick succession: an event each or, if they are many, one storm. */
final class HookRun implements Open {
    /** The most changes that stay events of their own. */
    static final int MAX_SINGLE = 100;

    /** The kernel patches in batches, and may be kept from running between two. */
    private static final long STORM_QUIET_NS = 3_000_000_000L;

    /** @param tid negative for what the kernel's lists told */
    record Key(int tid, Mechanism mechanism, Change direction) {}

    private record Member(HookChange change, Slots.Slot slot, boolean replayed) {}

    private final Slots slots;
    private final Counters counters;
    private final List<Member> members = new ArrayList<>();
    private List<String> functions = new ArrayList<>();
    private final long firstNs;
    private long lastNs;
    private long lastRecordNs;
    private int count;
    private int unexpected;
    private boolean live;
    private boolean ended;

    HookRun(Slots slots, Counters counters, long nowNs) {
        this.slots = slots;
        this.counters = counters;
        this.firstNs = nowNs;
    }

    boolean takesMore(long nowNs) {
        return !ended && nowNs - lastNs < (isStorm() ? STORM_QUIET_NS : QUIET_NS) && nowNs - firstNs < MAX_NS;
    }

    /** Its thread has turned to the opposite change. */
    void end() {
        ended = true;
    }

    void add(HookChange change, long nowNs, boolean replayed) {
        lastNs = nowNs;
        lastRecordNs = change.origin().at().monoNs();
        live |= !replayed;
        if (++count <= MAX_SINGLE) {
            members.add(new Member(change, slots.reserve(), replayed));
            return;
        }
        if (count == MAX_SINGLE + 1) {
            members.forEach(member -> absorb(member.change, member.replayed));
        }
        absorb(change, replayed);
    }

    @Override
    public long deadlineNs() {
        if (isStorm()) {
            return lastNs + (ended ? 0 : STORM_QUIET_NS);
        }
        for (Member member : members) {
            if (member.change.incomplete()) {
                return lastNs + HookChange.SETTLE_NS;
            }
        }
        return lastNs + QUIET_NS;
    }

    @Override
    public void seal() {
        ended = true;
        for (Member member : members) {
            member.slot.decide(isStorm() || member.replayed ? null : event(member.change));
        }
        if (isStorm() && live) {
            members.getFirst().slot.decide(storm(members.getFirst().change));
        }
        members.clear();
        functions = List.of();
    }

    private boolean isStorm() {
        return count > MAX_SINGLE;
    }

    private void absorb(HookChange change, boolean replayed) {
        String function = change.function();
        if (function != null) {
            functions.add(function);
        }
        unexpected += change.unexpected() ? 1 : 0;
        if (!replayed) {
            counters.changed(change);
        }
    }

    private TimelineEvent event(HookChange change) {
        counters.changed(change);
        Detail detail = new Detail.HookChanged(
                change.change(), change.hook(), change.direction(), change.user(), change.unexpected());
        return TimelineEvent.of(change.origin(), subject(change), false, detail);
    }

    private TimelineEvent storm(HookChange first) {
        Detail detail = new Detail.Storm(
                first.mechanism(),
                first.direction(),
                count,
                lastRecordNs - first.origin().at().monoNs(),
                first.user(),
                Collections.unmodifiableList(functions),
                first.hook().unexpected() == null && unexpected == 0 ? null : unexpected);
        return TimelineEvent.of(first.origin(), subject(first), false, detail);
    }

    private static String subject(HookChange change) {
        return change.mechanism().label() + "@" + change.place();
    }
}
