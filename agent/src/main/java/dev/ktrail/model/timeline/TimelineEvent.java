package dev.ktrail.model.timeline;

import dev.ktrail.decode.Moment;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.model.hooks.state.Actor;
import dev.ktrail.model.hooks.state.Evidence;
import dev.ktrail.model.hooks.state.HookChange;
import dev.ktrail.model.hooks.state.Origin;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One event of the timeline.
 *
 * @param id the same live and offline, after a seek and after pruning, and unique across hosts and boots
 * @param supporting whether it only serves another event, so that a person need not see it
 */
public record TimelineEvent(String id, Origin origin, boolean supporting, Detail detail) {
    public Moment at() {
        return origin.at();
    }

    /** Whose doing it was. */
    public @Nullable Actor by() {
        return origin.by();
    }

    /** The thread that was running, which may be a kworker finishing the job. */
    public @Nullable Actor thread() {
        return origin.thread();
    }

    public Evidence evidence() {
        return origin.evidence();
    }

    /** Whether text has a line for it: the later changes of an action are told in the first one's. */
    public boolean hasLine() {
        return !(detail instanceof Detail.HookChanged changed) || changed.leadsLine();
    }

    /** The same event, with a line that tells only of the changes that pass a test. */
    public TimelineEvent showing(Predicate<HookChange> test) {
        return detail instanceof Detail.HookChanged changed
                ? new TimelineEvent(
                        id,
                        origin,
                        supporting,
                        new Detail.HookChanged(
                                changed.change(),
                                changed.action(),
                                changed.shown().and(test)))
                : this;
    }

    /** Gaps are picked before they become events. */
    boolean overlaps(TimeRange range) {
        long durationNs = detail instanceof Detail.Storm storm ? storm.durationNs() : 0;
        return detail instanceof Detail.Missing
                || (at().wallNs() < range.untilNs() && at().wallNs() + durationNs >= range.sinceNs());
    }

    /** The same event, as the nth of several that would have one id. */
    TimelineEvent numbered(int nth) {
        return new TimelineEvent(id + "#" + nth, origin, supporting, detail);
    }

    /** @param subject tells apart the events of one type and time; never an address, since ids leave the host */
    static TimelineEvent of(Origin origin, String subject, boolean supporting, Detail detail) {
        Moment at = origin.at();
        String id = at.bootId() + ":" + at.monoNs() + ":" + detail.type() + (subject.isEmpty() ? "" : ":" + subject);
        return new TimelineEvent(id, origin, supporting, detail);
    }
}
