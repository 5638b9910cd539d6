package dev.ktrail.daemon.probes;

import dev.ktrail.capture.EventSpec;
import dev.ktrail.linux.PerfEvent;
import dev.ktrail.probe.ProbePlan;
import dev.ktrail.probe.spec.ProbeKind;
import org.jspecify.annotations.Nullable;

/**
 * What applies to all probes of a run.
 *
 * @param cpu the one CPU of {@code ftrace:} probes; null for all
 * @param tid the one thread of {@code ftrace:} probes; null for all
 */
public record ProbeOptions(
        boolean stacks,
        boolean force,
        boolean allowPatchStorm,
        @Nullable Integer cpu,
        @Nullable Integer tid) {

    EventSpec.Reach reachOf(ProbePlan plan) {
        if (plan.kind() == ProbeKind.FTRACE && (cpu != null || tid != null)) {
            return new EventSpec.Reach.Single(tid == null ? PerfEvent.ANY : tid, cpu == null ? PerfEvent.ANY : cpu);
        }
        return new EventSpec.Reach.OfTarget(plan.attr().mayInherit());
    }
}
