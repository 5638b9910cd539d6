package dev.ktrail.daemon.probes;

import dev.ktrail.linux.ErrnoException;
import dev.ktrail.linux.Proc;
import dev.ktrail.probe.ProbePlan;
import dev.ktrail.probe.Replacement;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Moves probes to the new code when a binary is replaced or a module reloaded. The control thread calls it. */
final class Upgrades {
    private static final long SWEEP_INTERVAL_NS = TimeUnit.SECONDS.toNanos(30);

    private final Probe.Tools tools;
    private long checkedNs;
    private long sweptNs;

    Upgrades(Probe.Tools tools) {
        this.tools = tools;
        checkedNs = tools.clock().getAsLong();
        sweptNs = checkedNs;
    }

    /** Changes the probes' sites, closing those that must not stay; new ones are left to be opened. */
    void follow(Collection<Probe> probes) throws IOException {
        long nowNs = tools.clock().getAsLong();
        Map<Probe, List<ProbePlan>> successors = new LinkedHashMap<>();
        for (Probe probe : probes) {
            List<ProbePlan> plans = retireStale(probe);
            if (!plans.isEmpty()) {
                successors.put(probe, plans);
            }
        }
        successors.forEach((probe, plans) -> adopt(probe, plans, probes));
        checkedNs = nowNs;
        if (nowNs - sweptNs > SWEEP_INTERVAL_NS) {
            sweptNs = nowNs;
            for (Probe probe : probes) {
                sweep(probe);
            }
        }
    }

    private List<ProbePlan> retireStale(Probe probe) throws ErrnoException {
        List<ProbePlan> successors = List.of();
        List<AttachPoint> closing = new ArrayList<>();
        List<AttachPoint> replaced = new ArrayList<>();
        String problem = null;
        for (AttachPoint site : probe.sites.values()) {
            Replacement change =
                    site.superseded ? null : tools.resolver().check(site.plan()).orElse(null);
            site.gone = change != null && !change.oldStillFires();
            if (change == null) {
                continue;
            }
            if (change.plans().isEmpty()) {
                problem = change.problem();
            } else {
                successors = change.plans();
                site.superseded = change.oldStillFires() && site.pinned();
                if (!site.superseded) {
                    replaced.add(site);
                }
            }
            if (site.gone) {
                closing.add(site);
            }
        }
        if (problem == null && successors.isEmpty()) {
            probe.found();
        } else {
            probe.displaced(checkedNs, problem);
            AttachPoint.close(closing, tools);
            probe.discard(replaced);
        }
        return successors;
    }

    private void adopt(Probe probe, List<ProbePlan> plans, Collection<Probe> all) {
        for (ProbePlan plan : plans) {
            AttachPoint known = probe.sites.get(plan.identity());
            if (known != null && known.superseded) {
                known.reinstate(plan);
            } else if (all.stream().noneMatch(other -> other.sites.containsKey(plan.identity()))) {
                probe.sites.put(plan.identity(), new AttachPoint(plan));
            }
        }
        tools.log().accept(probe.hits.probe() + ": its code was replaced; attaching to the new code");
    }

    /** Lets go of old binaries that nobody runs any more, or each upgrade would cost descriptors and disk for good. */
    private static void sweep(Probe probe) throws IOException {
        Map<Long, Boolean> inUse = new HashMap<>();
        List<AttachPoint> unused = new ArrayList<>();
        for (AttachPoint site : probe.sites.values()) {
            if (site.superseded && !inUse.computeIfAbsent(site.inode(), Upgrades::mapped)) {
                unused.add(site);
            }
        }
        probe.discard(unused);
    }

    private static boolean mapped(long inode) {
        return Arrays.stream(Proc.pids()).anyMatch(pid -> Proc.mapsInode(pid, inode));
    }
}
