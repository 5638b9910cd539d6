package dev.ktrail.model.hooks;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A site between two changes.
 *
 * @param target what the site calls, if that is one user's own code; otherwise 0
 * @param uses oldest first
 */
record SiteState(Route route, long target, List<Use> uses) {
    static final SiteState EMPTY = new SiteState(Route.NONE, 0, List.of());

    SiteState {
        uses = List.copyOf(uses);
    }

    List<Use> of(Mechanism mechanism) {
        List<Use> found = new ArrayList<>(uses.size());
        for (Use use : uses) {
            if (use.mechanism == mechanism) {
                found.add(use);
            }
        }
        return found;
    }

    @Nullable
    Use first(Mechanism mechanism) {
        for (Use use : uses) {
            if (use.mechanism == mechanism) {
                return use;
            }
        }
        return null;
    }

    boolean has(Mechanism mechanism) {
        return first(mechanism) != null;
    }

    /** The count of {@code enabled_functions}: all kprobes at a site are one ftrace_ops, and so are all patches. */
    int ftraceOps() {
        int count = 0;
        for (Use use : uses) {
            if (use.mechanism == Mechanism.FTRACE || use == first(use.mechanism)) {
                count++;
            }
        }
        return count;
    }

    SiteState with(List<Use> others) {
        return others.isEmpty() ? EMPTY : new SiteState(route, target, others);
    }
}
