package dev.ktrail.daemon.doctor;

import dev.ktrail.daemon.probes.PlanAttrs;
import dev.ktrail.format.KtrailException;
import dev.ktrail.linux.Descriptor;
import dev.ktrail.linux.DynamicEvents;
import dev.ktrail.linux.ErrnoException;
import dev.ktrail.linux.PerfAttr;
import dev.ktrail.linux.PerfEvent;
import dev.ktrail.linux.ScratchFunction;
import dev.ktrail.linux.Self;
import dev.ktrail.probe.BareUprobe;
import dev.ktrail.probe.ProbePlan;
import dev.ktrail.probe.ProbeRequest;
import dev.ktrail.probe.ProbeResolver;
import dev.ktrail.probe.spec.ResolveOptions;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;

/** Attaches probes to the calling thread alone, for a moment each. */
final class ProbeTrials {
    /** Closing a probe takes tens of milliseconds, and a glob may match thousands of functions. */
    private static final int MATCHES_TRIED = 8;

    private final ProbeResolver resolver = new ProbeResolver(ResolveOptions.DEFAULTS);
    private final boolean passive;

    ProbeTrials(boolean passive) {
        this.passive = passive;
    }

    /** One probe of each kind, which must count a call. */
    List<Finding> kinds() {
        return passive
                ? List.of()
                : List.of(
                        fire("tracepoint", () -> resolve("tracepoint:syscalls:sys_enter_getpid"), Self::pid),
                        fire("kprobe", () -> resolve("kprobe:__x64_sys_getpid()"), Self::pid),
                        uprobe());
    }

    /** A probe of the configuration, which must resolve and attach, its filter included. */
    Finding configured(ProbeRequest request) {
        try {
            List<ProbePlan> plans = resolver.resolve(List.of(request));
            if (!passive) {
                attachAny(plans.subList(0, Math.min(plans.size(), MATCHES_TRIED)));
            }
            List<String> warnings = plans.getFirst().warnings();
            return warnings.isEmpty()
                    ? Finding.ok(
                            "probe",
                            request.text() + (passive ? " resolves to " : " attaches; it has ") + plans.size()
                                    + " site(s)")
                    : Finding.limited("probe", String.join("; ", warnings));
        } catch (KtrailException e) {
            return Finding.failed("probe", String.valueOf(e.getMessage()));
        }
    }

    /** As in the recorder, the kernel may refuse some matches of a glob, but not all. */
    private static void attachAny(List<ProbePlan> plans) {
        int refused = 0;
        for (ProbePlan plan : plans) {
            try (DynamicEvents definitions = new DynamicEvents()) {
                open(plan, plan.needsDefinition() ? defined(plan, definitions) : plain(plan))
                        .close();
            } catch (KtrailException e) {
                if (!plan.optional() || ++refused == plans.size()) {
                    throw e;
                }
            }
        }
    }

    private static Finding uprobe() {
        try (ScratchFunction function = ScratchFunction.create()) {
            return fire("uprobe", () -> BareUprobe.at(function.path()), function::call);
        } catch (IOException e) {
            return Finding.unknown("uprobe", "cannot make a function to probe: " + e.getMessage());
        }
    }

    private ProbePlan resolve(String probe) {
        return resolver.resolve(List.of(new ProbeRequest(probe, null))).getFirst();
    }

    private static Finding fire(String name, Supplier<ProbePlan> plan, Runnable trigger) {
        try (PerfEvent event = open(plan.get())) {
            trigger.run();
            return event.count() > 0
                    ? Finding.ok(name, "attached one to this process, and it fired")
                    : Finding.limited(
                            name,
                            "one attached but did not fire; check that kernel.ftrace_enabled is 1, and"
                                    + " /sys/kernel/debug/kprobes/enabled too");
        } catch (KtrailException | ErrnoException e) {
            return Finding.limited(name, String.valueOf(e.getMessage()));
        }
    }

    private static PerfAttr plain(ProbePlan plan) {
        return PlanAttrs.of(plan, false, plan.attr().config1());
    }

    private static PerfAttr defined(ProbePlan plan, DynamicEvents definitions) {
        Path file = plan.file();
        try (Descriptor pinned = file == null ? null : Descriptor.pin(file)) {
            String body = plan.definitionBody(pinned == null ? plan.attr().config1() : pinned.procPath());
            return PlanAttrs.ofDefined(plan, false, definitions.define(plan.definitionType(), body));
        } catch (ErrnoException e) {
            throw refusal(plan, e);
        }
    }

    private static PerfEvent open(ProbePlan plan) {
        return open(plan, plain(plan));
    }

    private static PerfEvent open(ProbePlan plan, PerfAttr attr) {
        PerfEvent event;
        try {
            event = PerfEvent.open(attr, PerfEvent.THIS_THREAD, PerfEvent.ANY);
        } catch (ErrnoException e) {
            throw refusal(plan, e);
        }
        String filter = plan.filter();
        try {
            if (filter != null) {
                event.setFilter(filter);
            }
            return event;
        } catch (ErrnoException e) {
            event.close();
            throw refusal(plan, e);
        }
    }

    private static KtrailException refusal(ProbePlan plan, ErrnoException error) {
        return new KtrailException(
                "cannot attach " + plan.subject() + ": " + error.getMessage() + ": " + plan.explain(error), error);
    }
}
