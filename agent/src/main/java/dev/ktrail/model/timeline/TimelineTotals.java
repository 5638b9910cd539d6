package dev.ktrail.model.timeline;

import dev.ktrail.model.hooks.evidence.PokeKind;
import dev.ktrail.model.hooks.state.Change;
import dev.ktrail.model.hooks.state.HookCounts;
import dev.ktrail.model.hooks.state.Mechanism;
import java.util.Map;

/**
 * The numbers behind the metrics; immutable. The maps have every key, and count from the timeline's creation.
 *
 * @param unexpectedAttachments how many have been made that no rule covers, however briefly they lasted
 * @param unexpectedModules likewise, how many have been loaded
 */
public record TimelineTotals(
        HookCounts state,
        Map<PokeKind, Long> pokes,
        Map<Mechanism, Map<Change, Long>> changes,
        long unexpectedAttachments,
        long unexpectedModules) {

    /** The counters alone, which only ever fall behind. */
    public TimelineTotals withoutState() {
        return new TimelineTotals(HookCounts.UNKNOWN, pokes, changes, unexpectedAttachments, unexpectedModules);
    }
}
