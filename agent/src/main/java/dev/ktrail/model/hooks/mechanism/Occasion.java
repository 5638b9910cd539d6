package dev.ktrail.model.hooks.mechanism;

import dev.ktrail.model.hooks.state.Mechanism;
import dev.ktrail.model.hooks.state.Origin;
import dev.ktrail.model.hooks.state.Site;
import dev.ktrail.model.hooks.state.Sources;

/**
 * The circumstances of one reading.
 *
 * @param origin that of the changes which only this reading shows
 * @param previousNs when the reading before it began
 * @param sweeping whether one switch has since taken all hooks of some kind away, or put them back
 */
public record Occasion(Origin origin, Kind kind, Sources sources, Sources previous, long previousNs, boolean sweeping) {
    /** How a reading stands to what was known before it. */
    public enum Kind {
        /** Nothing was. */
        BASELINE,
        /** It is a run's first, and the run before has handed its knowledge over. */
        RESUMED,
        /** The same with no handing over, so that a reader who starts at this run could not name makers. */
        RESTARTED,
        ROUTINE
    }

    /** For a site that the readings since then had to pass over. */
    Occasion after(long earlierNs) {
        return new Occasion(origin, kind, sources, previous, earlierNs, sweeping);
    }

    Occasion acrossGap() {
        return new Occasion(Origin.inferred(origin.at(), true), kind, sources, previous, previousNs, sweeping);
    }

    boolean isFirst() {
        return kind != Kind.ROUTINE;
    }

    /** Whether a difference there is a change in the kernel, and not in what could be read of it. */
    boolean compares(Site.Kind site, Mechanism mechanism) {
        boolean sameView =
                sources.tables() == previous.tables() || site == Site.Kind.CALL || site == Site.Kind.BREAKPOINT;
        return kind != Kind.BASELINE && sameView && (kind == Kind.ROUTINE || previous.covers(site, mechanism));
    }
}
