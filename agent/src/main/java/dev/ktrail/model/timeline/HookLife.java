package dev.ktrail.model.timeline;

import dev.ktrail.decode.Moment;
import dev.ktrail.model.hooks.state.Hook;
import java.util.List;

/**
 * A hook from its first attachment to its last one's end or, in a storm, all the hooks of one action.
 *
 * @param hooks one, unless it is a storm; as they last stood
 * @param from the run's start for what is older than that
 * @param removed false if it was still there when the run ended
 */
public record HookLife(List<Hook> hooks, Moment from, Moment to, boolean removed) {
    public Hook first() {
        return hooks.getFirst();
    }

    public boolean isStorm() {
        return hooks.size() > 1;
    }
}
