package dev.ktrail.model.timeline;

import dev.ktrail.model.hooks.Change;
import dev.ktrail.model.hooks.HookCounts;
import dev.ktrail.model.hooks.Mechanism;
import dev.ktrail.model.hooks.PokeKind;
import java.util.Map;

/**
 * The numbers behind the metrics; immutable. The maps have every key, and count from the timeline's creation.
 *
 * @param unexpectedAttachments how many have been made that no rule covers, however briefly they lasted
 */
public record Summary(
        HookCounts state,
        Map<PokeKind, Long> pokes,
        Map<Mechanism, Map<Change, Long>> changes,
        long unexpectedAttachments) {}
