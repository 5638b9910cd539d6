package dev.ktrail.daemon.probes;

import dev.ktrail.format.KtrailException;
import dev.ktrail.linux.DynamicEvents;
import dev.ktrail.linux.PerfAttr;
import dev.ktrail.probe.ProbePlan;
import dev.ktrail.probe.site.ProbeAttr;
import org.jspecify.annotations.Nullable;

/** Turns a probe's plan into a {@code perf_event_attr}. */
public final class PlanAttrs {
    private PlanAttrs() {}

    /** Takes {@code config1} from the caller, who may know a safer name for a binary than the plan's. */
    public static PerfAttr of(ProbePlan plan, boolean stacks, @Nullable String config1) {
        ProbeAttr wanted = plan.attr();
        PerfAttr attr = PerfAttr.of(wanted.type(), wanted.config()).config2(wanted.config2());
        if (config1 != null) {
            attr.config1(config1);
        }
        return sampling(attr, plan, stacks);
    }

    /**
     * For a plan that {@link ProbePlan#needsDefinition}.
     *
     * @throws KtrailException if the kernel laid the fields out otherwise than the plan expects
     */
    public static PerfAttr ofDefined(ProbePlan plan, boolean stacks, DynamicEvents.Defined defined) {
        return sampling(PerfAttr.of(PerfAttr.TYPE_TRACEPOINT, plan.idIn(defined.format())), plan, stacks);
    }

    private static PerfAttr sampling(PerfAttr attr, ProbePlan plan, boolean stacks) {
        ProbeAttr wanted = plan.attr();
        attr.sampleRegisters(wanted.registerMask());
        if (plan.needsRaw()) {
            attr.sampleRaw();
        }
        if (stacks) {
            attr.sampleCallchain();
        }
        if (wanted.excludeKernel()) {
            attr.set(PerfAttr.Flag.EXCLUDE_KERNEL, PerfAttr.Flag.EXCLUDE_CALLCHAIN_KERNEL);
        }
        return wanted.excludeCallchainUser() ? attr.set(PerfAttr.Flag.EXCLUDE_CALLCHAIN_USER) : attr;
    }
}
