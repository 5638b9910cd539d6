package dev.ktrail.probe;

import dev.ktrail.format.KtrailException;
import dev.ktrail.format.UsageException;
import dev.ktrail.linux.DynamicEvents;
import dev.ktrail.probe.files.CodeOrigin;
import dev.ktrail.probe.files.KernelFiles;
import dev.ktrail.probe.kernel.KernelProbes;
import dev.ktrail.probe.kernel.KernelSwitches;
import dev.ktrail.probe.kernel.TracefsEvents;
import dev.ktrail.probe.site.ResolvedSite;
import dev.ktrail.probe.spec.ProbeKind;
import dev.ktrail.probe.spec.ProbeSpec;
import dev.ktrail.probe.spec.ResolveOptions;
import dev.ktrail.probe.user.UserProbes;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Resolves probes against the running system, and again when what they lie in is replaced. Safe for any thread. */
public final class ProbeResolver {
    private static final int MAX_FILTER_CHARS = 4000;

    private record Subject(ProbeRequest request, String origin) {}

    private record Attempt(Optional<CodeOrigin.Version> version, List<ProbePlan> plans, String problem) {}

    private final ResolveOptions options;
    private final KernelFiles kernel;
    private final Map<Subject, Attempt> attempts = new HashMap<>();

    public ProbeResolver(ResolveOptions options) {
        this(options, KernelFiles.running());
    }

    ProbeResolver(ResolveOptions options, KernelFiles kernel) {
        this.options = options;
        this.kernel = kernel;
    }

    /**
     * One plan for each distinct place and filter, in the order asked for.
     *
     * @throws UsageException if a probe is written wrongly
     * @throws KtrailException if one cannot be resolved
     */
    public List<ProbePlan> resolve(List<ProbeRequest> requests) {
        requests.forEach(ProbeResolver::parse);
        // Lives for this call only: it holds kallsyms and BTF, megabytes that an idle daemon should not keep.
        KernelProbes kernelProbes = new KernelProbes(kernel);
        Map<String, ProbePlan> plans = new LinkedHashMap<>();
        for (ProbeRequest request : requests) {
            ProbeSpec spec = parse(request);
            for (ProbePlan plan : plans(request, spec, kernelProbes)) {
                plans.merge(plan.identity(), plan, (first, second) -> rank(second) > rank(first) ? second : first);
            }
        }
        return List.copyOf(plans.values());
    }

    /** Of two spellings of one probe, that which says more wins: a list of arguments, then a name over a glob. */
    private static int rank(ProbePlan plan) {
        return (plan.hasArgumentList() ? 2 : 0) + (plan.optional() ? 0 : 1);
    }

    private static ProbeSpec parse(ProbeRequest request) {
        ProbeSpec spec = ProbeSpec.parse(request.text());
        String filter = request.filter();
        if (filter != null && spec.kind() == ProbeKind.FTRACE) {
            throw new UsageException("cannot filter " + spec.probe() + ": its pattern is its only filter");
        }
        if (filter != null && (filter.isBlank() || filter.length() > MAX_FILTER_CHARS || filter.indexOf(0) >= 0)) {
            throw new UsageException("cannot filter " + spec.probe() + ": a filter is a text of 1 to "
                    + MAX_FILTER_CHARS + " characters");
        }
        return spec;
    }

    private List<ProbePlan> plans(ProbeRequest request, ProbeSpec spec, KernelProbes kernelProbes) {
        if (spec.kind() == ProbeKind.FTRACE && !options.allowPatchStorm()) {
            throw new UsageException(
                    "cannot attach " + spec.probe() + ": " + new TracefsEvents(kernel).stormRefusal(spec));
        }
        try {
            List<ResolvedSite> sites = switch (spec.kind()) {
                case KPROBE, KRETPROBE -> kernelProbes.resolve(spec);
                case UPROBE, URETPROBE, USDT -> new UserProbes(kernel, options).resolve(spec);
                case TRACEPOINT -> new TracefsEvents(kernel).tracepoints(spec);
                case FTRACE -> List.of(new TracefsEvents(kernel).functionTracer(spec));
            };
            return sites.stream()
                    .map(site -> new ProbePlan(request, spec, site, this::obstacleToDefining))
                    .toList();
        } catch (KtrailException e) {
            throw new KtrailException("cannot attach " + spec.probe() + ": " + e.getMessage(), e);
        }
    }

    private Optional<String> obstacleToDefining() {
        try {
            return DynamicEvents.obstacle(kernel.tracefs());
        } catch (KtrailException noTracefs) {
            return Optional.of(String.valueOf(noTracefs.getMessage()));
        }
    }

    /** Why the plan cannot fire at present, though it attaches. */
    public Optional<String> silence(ProbePlan plan) {
        return KernelSwitches.silence(kernel, plan.kind(), plan.offset());
    }

    /** Empty while the plan is good, which takes a stat or two to tell. Resolves once for each change that it finds. */
    public synchronized Optional<Replacement> check(ProbePlan plan) {
        CodeOrigin origin = plan.origin();
        Optional<CodeOrigin.Version> present = origin == null ? Optional.empty() : origin.present();
        if (origin == null || present.equals(Optional.of(origin.version()))) {
            return Optional.empty();
        }
        if (origin instanceof CodeOrigin.LoadedModule module && present.isEmpty()) {
            return Optional.of(new Replacement(false, List.of(), "the module " + module.name() + " is not loaded"));
        }
        // A file written over in place keeps its inode, and the old breakpoint would land anywhere in the new code.
        boolean oldStillFires = origin instanceof CodeOrigin.Binary
                && !present.map(CodeOrigin.Version::inode)
                        .equals(Optional.of(origin.version().inode()));
        Attempt attempt = latestAttempt(plan.request(), origin, present);
        return Optional.of(
                new Replacement(oldStillFires, attempt.plans(), attempt.plans().isEmpty() ? attempt.problem() : null));
    }

    private Attempt latestAttempt(ProbeRequest request, CodeOrigin origin, Optional<CodeOrigin.Version> present) {
        Subject subject = new Subject(request, origin.name());
        Attempt attempt = attempts.get(subject);
        if (attempt == null || !attempt.version().equals(present)) {
            try {
                attempt = new Attempt(present, resolve(List.of(request)), "");
            } catch (KtrailException e) {
                attempt = new Attempt(present, List.of(), String.valueOf(e.getMessage()));
            }
            attempts.put(subject, attempt);
        }
        return attempt;
    }
}
