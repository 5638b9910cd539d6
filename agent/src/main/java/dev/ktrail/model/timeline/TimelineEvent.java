package dev.ktrail.model.timeline;

import dev.ktrail.decode.Moment;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.model.hooks.Actor;
import dev.ktrail.model.hooks.Evidence;
import dev.ktrail.model.hooks.Origin;
import org.jspecify.annotations.Nullable;

/**
 * One line of the timeline.
 *
 * @param id the same live and offline, after a seek and after pruning, and unique across hosts and boots
 * @param by whose doing it was
 * @param thread the thread that was running, which may be a kworker finishing the job
 * @param supporting whether it only serves another event, so that a person need not see it
 */
public record TimelineEvent(
        String id,
        Moment at,
        @Nullable Actor by,
        @Nullable Actor thread,
        Evidence evidence,
        boolean supporting,
        Detail detail) {

    /** Gaps are picked before they become events. */
    boolean overlaps(TimeRange range) {
        long durationNs = detail instanceof Detail.Storm storm ? storm.durationNs() : 0;
        return detail instanceof Detail.Missing
                || (at.wallNs() < range.untilNs() && at.wallNs() + durationNs >= range.sinceNs());
    }

    /** The same event, as the nth of several that would have one id. */
    TimelineEvent numbered(int nth) {
        return new TimelineEvent(id + "#" + nth, at, by, thread, evidence, supporting, detail);
    }

    /** @param subject tells apart the events of one type and time; never an address, since ids leave the host */
    static TimelineEvent of(Origin origin, String subject, boolean supporting, Detail detail) {
        Moment at = origin.at();
        String id = at.bootId() + ":" + at.monoNs() + ":" + detail.type() + (subject.isEmpty() ? "" : ":" + subject);
        return new TimelineEvent(id, at, origin.by(), origin.thread(), origin.evidence(), supporting, detail);
    }
}
