package dev.ktrail.daemon.probes;

import dev.ktrail.capture.EventGroup;
import dev.ktrail.capture.EventSpec;
import dev.ktrail.capture.Hits;
import dev.ktrail.capture.Obstacles;
import dev.ktrail.format.KtrailException;
import dev.ktrail.format.RecordStream;
import dev.ktrail.linux.Descriptor;
import dev.ktrail.linux.DynamicEvents;
import dev.ktrail.linux.Errno;
import dev.ktrail.linux.ErrnoException;
import dev.ktrail.linux.PerfAttr;
import dev.ktrail.probe.ProbePlan;
import dev.ktrail.probe.ProbeResolver;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One place at which a probe attaches. It outlives its descriptors, which come and go with the rate limit. */
final class AttachPoint {
    private ProbePlan plan;
    private @Nullable Descriptor pinned;
    private @Nullable EventGroup events;
    private DynamicEvents.@Nullable Defined defined;
    private boolean enabled;

    /** Its binary has been replaced, and it serves the processes that still run the old one. */
    boolean superseded;

    /** Its code is no longer there, so that it must not be opened. */
    boolean gone;

    AttachPoint(ProbePlan plan) {
        this.plan = plan;
    }

    ProbePlan plan() {
        return plan;
    }

    /** The old binary is back under its name. */
    void reinstate(ProbePlan current) {
        plan = current;
        superseded = false;
    }

    boolean pinned() {
        return pinned != null;
    }

    boolean isOpen() {
        return events != null;
    }

    /**
     * Opens the events, disabled.
     *
     * @throws Refusal with nothing left open
     */
    void open(Probe.Tools tools, Hits hits) {
        try {
            PerfAttr attr = attr(tools);
            events = tools.groups()
                    .open(new EventSpec(
                            attr,
                            RecordStream.SAMPLES,
                            tools.options().reachOf(plan),
                            plan.filter(),
                            plan.definition(),
                            hits));
        } catch (ErrnoException e) {
            throw refusal(e);
        } finally {
            if (events == null) {
                undefine(tools);
            }
        }
    }

    private PerfAttr attr(Probe.Tools tools) throws ErrnoException {
        String config1 = config1(tools.resolver());
        if (!plan.needsDefinition()) {
            return PlanAttrs.of(plan, tools.options().stacks(), config1);
        }
        defined = tools.definitions().define(plan.definitionType(), plan.definitionBody(config1));
        try {
            return PlanAttrs.ofDefined(plan, tools.options().stacks(), defined);
        } catch (KtrailException e) {
            throw new Refusal(plan, String.valueOf(e.getMessage()), false);
        }
    }

    private void undefine(Probe.Tools tools) {
        if (defined != null) {
            tools.definitions().retire(defined.name());
            defined = null;
        }
    }

    /**
     * The kernel looks a uprobe's path up at every open. After an upgrade, the old offset would put a breakpoint into
     * the middle of an instruction of the new file, so the file is opened once and named by its descriptor.
     */
    private @Nullable String config1(ProbeResolver resolver) throws ErrnoException {
        Path file = plan.file();
        if (file == null) {
            return plan.attr().config1();
        }
        if (pinned == null) {
            Descriptor candidate = Descriptor.pin(file);
            if (resolver.check(plan).isPresent()) {
                candidate.close();
                throw new Refusal(plan, file + " changed while ktrail was reading it; try again", false);
            }
            pinned = candidate;
        }
        return pinned.procPath();
    }

    private Refusal refusal(ErrnoException e) {
        if (e.call().equals("mmap")) {
            return new Refusal(plan, Obstacles.explain(e), false);
        }
        boolean exhausted = e.errno() == Errno.EMFILE || e.errno() == Errno.ENFILE || e.errno() == Errno.ENOMEM;
        return new Refusal(plan, e.getMessage() + ": " + plan.explain(e), plan.optional() && !exhausted);
    }

    void setEnabled(boolean wanted) throws ErrnoException {
        if (events != null && enabled != wanted) {
            if (wanted) {
                events.enable();
            } else {
                events.disable();
            }
            enabled = wanted;
        }
    }

    /** Closes the events of several sites with one pass over the rings. */
    static void close(Collection<AttachPoint> sites, Probe.Tools tools) throws ErrnoException {
        List<EventGroup> closing = new ArrayList<>();
        for (AttachPoint site : sites) {
            if (site.events != null) {
                closing.add(site.events);
            }
            site.events = null;
            site.enabled = false;
            site.undefine(tools);
        }
        if (!closing.isEmpty()) {
            tools.groups().close(closing);
        }
    }

    /** Closes sites for good. */
    static void discard(Collection<AttachPoint> sites, Probe.Tools tools) throws ErrnoException {
        close(sites, tools);
        for (AttachPoint site : sites) {
            if (site.pinned != null) {
                site.pinned.close();
            }
        }
    }

    /** The inode number of its binary; 0 if it has none open. */
    long inode() throws IOException {
        return pinned == null ? 0 : (Long) Files.getAttribute(Path.of(pinned.procPath()), "unix:ino");
    }

    /** Why a site could not be attached. */
    static final class Refusal extends KtrailException {
        private static final long serialVersionUID = 1;

        /** Whether the probe's other sites are still worth having. */
        final boolean skippable;

        Refusal(ProbePlan plan, String why, boolean skippable) {
            super("cannot attach " + plan.subject() + ": " + why);
            this.skippable = skippable;
        }
    }
}
