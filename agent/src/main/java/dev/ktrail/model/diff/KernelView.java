package dev.ktrail.model.diff;

import dev.ktrail.decode.DatedGap;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.model.hooks.HooksAt;
import dev.ktrail.model.hooks.state.HookState;
import dev.ktrail.model.hooks.state.Sources;
import java.util.EnumSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One side of a comparison: a kernel at one time, as far as it could be seen. */
public record KernelView(Side side, HooksAt.Answer answer) {
    /** The gaps that cannot hide a reboot. */
    private static final Set<Gap.Reason> WITHIN_A_RUN =
            EnumSet.of(Gap.Reason.RING_FULL, Gap.Reason.HANDOFF_FULL, Gap.Reason.CPU_OFFLINE);

    /** The first or the second argument. */
    public enum Side {
        A,
        B
    }

    public HookState state() {
        return answer.state();
    }

    /** Null if no recorder is known to have run at the time. */
    public @Nullable RunStarted run() {
        return answer.gaps().stream().map(DatedGap::gap).allMatch(gap -> WITHIN_A_RUN.contains(gap.reason()))
                ? answer.run()
                : null;
    }

    /** Why anything may have come or gone unseen; null if the state is that of its time. */
    Omission.@Nullable Reason staleness() {
        if (!answer.gaps().isEmpty()) {
            return Omission.Reason.GAP;
        }
        return answer.isCurrent() ? null : Omission.Reason.STALLED;
    }

    /** Whether the absence of a hook on a function means anything. */
    boolean seesHooks() {
        return staleness() == null && (state().listsFunctions() || state().listsKprobes());
    }

    Sources sources() {
        return state().sources();
    }

    /** Whether the kernel's lists were read, and the one that this feature stands for among them. */
    boolean read(String feature) {
        return sources().at() != null && !answer.lacks(feature);
    }
}
