package dev.ktrail.daemon.probes;

import dev.ktrail.capture.EventGroups;
import dev.ktrail.capture.EventSpec;
import dev.ktrail.daemon.config.Config;
import dev.ktrail.format.FactSink;
import dev.ktrail.format.KtrailException;
import dev.ktrail.linux.DynamicEvents;
import dev.ktrail.linux.ErrnoException;
import dev.ktrail.probe.ProbePlan;
import dev.ktrail.probe.ProbeRequest;
import dev.ktrail.probe.ProbeResolver;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.LongSupplier;

/** The probes of a run. The control thread calls it, except for {@link #status}. */
public final class ProbeSet {
    private static final int MAX_NAMED_SKIPS = 5;

    private final Probe.Tools tools;
    private final Upgrades upgrades;
    private final Runnable onExcess;
    private volatile Map<ProbeRequest, Probe> probes = Map.of();

    /** @param onExcess run by the drain when a probe passes its rate; it should bring on a call of {@link #reconcile} */
    public ProbeSet(
            EventGroups groups,
            ProbeResolver resolver,
            ProbeOptions options,
            LongSupplier clock,
            FactSink facts,
            Consumer<String> log,
            Runnable onExcess) {
        this.tools = new Probe.Tools(groups, new DynamicEvents(), resolver, options, clock, facts, log);
        this.upgrades = new Upgrades(tools);
        this.onExcess = onExcess;
    }

    /** Takes away what a ktrail that was killed left in tracefs. */
    public void removeAbandonedDefinitions() {
        int count = tools.definitions().removeAbandoned();
        if (count > 0) {
            tools.log()
                    .accept("removed " + count
                            + " probe definition(s) that a ktrail which is gone had left in tracefs");
        }
    }

    /** Plans for a new list. A probe whose module or binary is away keeps waiting for it, and is no error. */
    public List<ProbePlan> resolve(List<Config.Probe> wanted) throws IOException {
        upgrades.follow(probes.values());
        List<ProbeRequest> requests = new ArrayList<>();
        for (Config.Probe entry : wanted) {
            if (!waiting(entry.request())) {
                requests.add(entry.request());
            }
        }
        return tools.resolver().resolve(requests);
    }

    private boolean waiting(ProbeRequest request) {
        Probe probe = probes.get(request);
        return probe != null && probe.detached();
    }

    /** The step from which there is no way back. */
    @FunctionalInterface
    public interface Replacement {
        /** Those that stay are not disturbed, and new ones record from the next {@link ProbeSet#reconcile}. */
        void commit() throws ErrnoException;
    }

    /**
     * Opens, disabled, what these probes need and is not open yet. However that fails, nothing has changed.
     *
     * @throws KtrailException if one cannot be attached
     */
    public Replacement prepare(List<Config.Probe> wanted, List<ProbePlan> plans, long maxRate) throws ErrnoException {
        Map<ProbeRequest, Probe> next = new LinkedHashMap<>();
        Map<Probe, List<AttachPoint>> added = new LinkedHashMap<>();
        Map<String, ProbeRequest> owners = new HashMap<>();
        for (ProbePlan plan : plans) {
            Probe probe = next.computeIfAbsent(
                    plan.request(), request -> probes.containsKey(request) ? probes.get(request) : create(plan));
            owners.put(plan.identity(), plan.request());
            if (!probe.sites.containsKey(plan.identity())) {
                added.computeIfAbsent(probe, _ -> new ArrayList<>()).add(new AttachPoint(plan));
            }
        }
        for (Config.Probe entry : wanted) {
            if (waiting(entry.request())) {
                next.put(entry.request(), probes.get(entry.request()));
            }
        }
        openAll(added);
        return () -> {
            discardUnwanted(next, owners);
            added.forEach((probe, sites) ->
                    sites.forEach(site -> probe.sites.put(site.plan().identity(), site)));
            next.forEach(
                    (request, probe) -> probe.configure(wanted.contains(new Config.Probe(request, true)), maxRate));
            probes = next;
        };
    }

    private Probe create(ProbePlan plan) {
        return new Probe(plan.probe(), plan.label(), plan.kind(), tools, onExcess);
    }

    private void discardUnwanted(Map<ProbeRequest, Probe> next, Map<String, ProbeRequest> owners)
            throws ErrnoException {
        for (Map.Entry<ProbeRequest, Probe> entry : probes.entrySet()) {
            Probe probe = entry.getValue();
            List<AttachPoint> unwanted = new ArrayList<>(probe.sites.values());
            if (next.containsKey(entry.getKey())) {
                unwanted.removeIf(site -> site.superseded
                        || probe.detached()
                        || entry.getKey().equals(owners.get(site.plan().identity())));
                probe.discard(unwanted);
            } else {
                probe.discard(unwanted);
                probe.end();
            }
        }
    }

    private void openAll(Map<Probe, List<AttachPoint>> added) throws ErrnoException {
        List<AttachPoint> all = new ArrayList<>();
        List<EventSpec.Reach> reaches = new ArrayList<>();
        Set<String> warnings = new LinkedHashSet<>();
        added.values().forEach(all::addAll);
        for (AttachPoint site : all) {
            reaches.add(tools.options().reachOf(site.plan()));
            warnings.addAll(site.plan().warnings());
        }
        tools.groups().reserveDescriptors(reaches);
        warnings.forEach(tools.log());
        try {
            for (Map.Entry<Probe, List<AttachPoint>> entry : added.entrySet()) {
                open(entry.getKey(), entry.getValue());
            }
        } catch (ErrnoException | RuntimeException e) {
            AttachPoint.discard(all, tools);
            throw e;
        }
    }

    /** Takes the matches of a glob that the kernel refuses out of {@code sites}, as long as one is left. */
    private void open(Probe probe, List<AttachPoint> sites) throws ErrnoException {
        Map<AttachPoint, AttachPoint.Refusal> skipped = new LinkedHashMap<>();
        for (AttachPoint site : sites) {
            try {
                probe.open(site);
            } catch (AttachPoint.Refusal refusal) {
                skipped.put(site, refusal);
                if (!refusal.skippable || (skipped.size() == sites.size() && probe.sites.isEmpty())) {
                    throw refusal;
                }
            }
        }
        sites.removeAll(skipped.keySet());
        AttachPoint.discard(skipped.keySet(), tools);
        skipped.values().stream()
                .limit(MAX_NAMED_SKIPS)
                .forEach(refusal -> tools.log().accept(refusal.getMessage() + " (skipped)"));
        if (skipped.size() > MAX_NAMED_SKIPS) {
            int more = skipped.size() - MAX_NAMED_SKIPS;
            tools.log().accept(probe.hits.probe() + ": " + more + " more matches cannot be attached and are skipped");
        }
    }

    /** Follows replaced code, applies the rate limit, and opens, enables or disables whatever needs it. */
    public void reconcile() throws IOException {
        tools.definitions().tidy();
        if (probes.isEmpty()) {
            return;
        }
        upgrades.follow(probes.values());
        for (Probe probe : probes.values()) {
            probe.reconcile();
        }
    }

    public boolean isEmpty() {
        return probes.isEmpty();
    }

    /** Whether some function has both an entry and a return probe. */
    public boolean pairs() {
        Set<String> entries = new HashSet<>();
        Set<String> returns = new HashSet<>();
        for (Probe probe : probes.values()) {
            for (AttachPoint site : probe.sites.values()) {
                String key = site.plan().definition().pairKey();
                if (key != null) {
                    (site.plan().kind().isReturn() ? returns : entries).add(key);
                }
            }
        }
        return !Collections.disjoint(entries, returns);
    }

    public List<ProbeStatus> status() {
        return probes.values().stream().map(Probe::status).toList();
    }

    /** Stops all probes together, before any is slow to close. */
    public void close() throws ErrnoException {
        List<AttachPoint> all = new ArrayList<>();
        probes.values().forEach(probe -> all.addAll(probe.sites.values()));
        AttachPoint.discard(all, tools);
        probes.values().forEach(Probe::end);
    }

    /** Call once the events are closed, since the kernel keeps a definition that is in use. */
    public void removeDefinitions() {
        tools.definitions().close();
    }
}
