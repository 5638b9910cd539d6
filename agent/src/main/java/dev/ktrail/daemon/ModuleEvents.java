package dev.ktrail.daemon;

import dev.ktrail.capture.EventGroup;
import dev.ktrail.capture.EventGroups;
import dev.ktrail.capture.EventSpec;
import dev.ktrail.capture.Obstacles;
import dev.ktrail.capture.Outbox;
import dev.ktrail.daemon.probes.PlanAttrs;
import dev.ktrail.format.KtrailException;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.Feature;
import dev.ktrail.inventory.Inventory;
import dev.ktrail.linux.ErrnoException;
import dev.ktrail.linux.PerfAttr;
import dev.ktrail.probe.ProbePlan;
import dev.ktrail.probe.ProbeRequest;
import dev.ktrail.probe.ProbeResolver;
import dev.ktrail.probe.spec.ResolveOptions;
import dev.ktrail.symbols.TracepointFormat;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Modules come and go with no KSYMBOL record, so their tracepoints are recorded among the changes. */
final class ModuleEvents {
    private static final String CONSEQUENCE = "module loads are noticed only at the next reconciliation: ";

    private ModuleEvents() {}

    /** The open groups; none where the kernel has no modules or refuses. */
    static List<EventGroup> open(EventGroups groups, Outbox outbox, Inventory inventory) {
        List<EventGroup> opened = new ArrayList<>();
        if (!Files.exists(Path.of("/proc/modules"))) {
            return opened;
        }
        String problem = null;
        try {
            List<ProbeRequest> requests = List.of(
                    new ProbeRequest("tracepoint:module:module_load", null),
                    new ProbeRequest("tracepoint:module:module_free", null));
            List<TracepointFormat> formats = new ArrayList<>();
            for (ProbePlan plan : new ProbeResolver(ResolveOptions.DEFAULTS).resolve(requests)) {
                PerfAttr attr = PlanAttrs.of(plan, false, null);
                EventSpec.Reach reach = new EventSpec.Reach.Machine();
                opened.add(
                        groups.open(new EventSpec(attr, RecordStream.CHANGES, reach, null, plan.definition(), null)));
                opened.getLast().enable();
                formats.add(TracepointFormat.parse(
                        Objects.requireNonNull(plan.definition().format())));
            }
            inventory.moduleEventsOpened(formats, outbox::markNs);
        } catch (KtrailException e) {
            problem = CONSEQUENCE + e.getMessage();
        } catch (ErrnoException e) {
            problem = CONSEQUENCE + Obstacles.explain(e);
        }
        outbox.publish(RecordStream.CHANGES, new Feature(Feature.MODULE_EVENTS, problem == null, problem));
        return opened;
    }
}
