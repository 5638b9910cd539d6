package dev.ktrail.model.hooks.mechanism;

import dev.ktrail.format.fact.OwnKprobes;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.model.hooks.evidence.KernelNames;
import dev.ktrail.model.hooks.evidence.ModuleLoads;
import dev.ktrail.model.hooks.evidence.Poke;
import dev.ktrail.model.hooks.evidence.ProgramLoads;
import dev.ktrail.model.hooks.evidence.Reading;
import dev.ktrail.model.hooks.evidence.Trampolines;
import dev.ktrail.model.hooks.state.Attachment;
import dev.ktrail.model.hooks.state.Description;
import dev.ktrail.model.hooks.state.Exits;
import dev.ktrail.model.hooks.state.Identity;
import dev.ktrail.model.hooks.state.Mechanism;
import dev.ktrail.model.hooks.state.Origin;
import dev.ktrail.model.hooks.state.Route;
import dev.ktrail.model.hooks.state.Site;
import dev.ktrail.model.hooks.state.SiteChange;
import dev.ktrail.model.hooks.state.SiteState;
import dev.ktrail.model.hooks.state.Sources;
import dev.ktrail.model.hooks.state.TrampolineCode;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Holds each site's clues until a reading says whom they were about, and then gives the changes. It is ahead of the
 * model's time: {@link #horizonNs} says how far that may go.
 */
public final class Reconciler {
    /** The longest that a clue waits for a reading. */
    public static final long WAIT_NS = 15_000_000_000L;

    /** A reading can show a change before its poke: a kworker restores a kprobe's instruction some time later. */
    public static final long POKE_DELAY_NS = 1_000_000_000L;

    /** The pokes of a storm say nearly all there is to say of it, and need not all be held. */
    private static final int MAX_CLUES = 16_384;

    private static final int MAX_CLUES_WHILE_READING = 1 << 19;

    private record Waiting(Site site, List<Clue> clues) {
        long firstNs() {
            return clues.getFirst().origin().monoNs();
        }
    }

    /** @param dueNs when every poke that raced with it has been heard */
    private record Queued(ListedSites listing, Occasion occasion, long fromNs, long dueNs, boolean postponed) {}

    private final Consumer<SiteChange> changes;
    private final FtraceMechanism ftrace;
    private final KprobeMechanism kprobes;
    private final BpfMechanism bpf;
    private final TracepointMechanism tracepoints;
    private final Attribution attribution;
    private final KernelNames kernel;
    private final Map<Site.Key, SiteState> sites = new LinkedHashMap<>();
    private final LinkedHashMap<Site.Key, Waiting> waiting = new LinkedHashMap<>();
    private final Deque<Queued> readings = new ArrayDeque<>();

    /** For each site that changed under a reading, when the last one began that settled it. */
    private final Map<Site.Key, Long> lastReadNs = new HashMap<>();

    private final TrampolineUses settledUses = new TrampolineUses();
    private final TrampolineUses waitingUses = new TrampolineUses();

    private Sources sources = Sources.NONE;
    private int clues;

    /** @param changes hears those of one site in time order, and those of different sites in any */
    public Reconciler(
            RunStarted run,
            KernelNames kernel,
            Trampolines trampolines,
            ProgramLoads programs,
            ModuleLoads modules,
            Exits exits,
            Consumer<SiteChange> changes) {
        this.changes = changes;
        this.kernel = kernel;
        Naming naming = new Naming(kernel, this::isHooked);
        bpf = new BpfMechanism(naming, trampolines, programs);
        ftrace = new FtraceMechanism(naming, trampolines, bpf);
        kprobes = new KprobeMechanism(
                naming, run, key -> sites.containsKey(key) ? sites.get(key).attachments() : List.of());
        tracepoints = new TracepointMechanism(naming, sites.values());
        attribution = new Attribution(programs, modules, trampolines, exits, settledUses::has);
    }

    /** The hooked sites, as far as their clues have been settled. */
    public Collection<SiteState> sites() {
        return Collections.unmodifiableCollection(sites.values());
    }

    public Sources sources() {
        return sources;
    }

    /** Takes up a saved state. */
    public void resume(List<SiteState> saved, Sources savedSources) {
        saved.forEach(this::put);
        sources = savedSources;
    }

    public boolean isHooked(Site.Key key) {
        return sites.containsKey(key) || waiting.containsKey(key);
    }

    public void announced(OwnKprobes own) {
        kprobes.announced(own);
    }

    public Iterable<OwnKprobes> announcements() {
        return kprobes.announcements();
    }

    public void poke(Poke poke) {
        Site.Kind kind = poke.site();
        String tracepoint = poke.tracepoint();
        if (tracepoint != null && sources.covers(Site.Kind.TRACEPOINT, Mechanism.TRACEPOINT)) {
            add(
                    Site.tracepoint(
                            tracepoint, Objects.requireNonNull(poke.location()).module()),
                    new Clue.Touched(poke.origin()));
        } else if (kind != null) {
            boolean nameless =
                    poke.location() == null && sources.covers(kind, Mechanism.KPROBE) && !kernel.hasAddresses();
            Site site = Site.at(nameless ? Site.Kind.NAMELESS : kind, poke.address(), poke.location(), true);
            if (poke.enables()) {
                endOtherCode(site, poke.origin());
            }
            kprobes.poked(site, poke.origin());
            add(
                    site,
                    kind == Site.Kind.BREAKPOINT
                            ? KprobeMechanism.clue(poke)
                            : ftrace.clue(poke, address -> settledUses.has(address) || waitingUses.has(address)));
        }
    }

    /** A module's init code is freed with no poke, hooks and all, and the next module may take its place at once. */
    private void endOtherCode(Site site, Origin origin) {
        Site old = isHooked(site.key()) ? siteOf(site.key()) : site;
        if (!Objects.equals(old.module(), site.module())) {
            add(old, new Clue.Released(Origin.inferred(origin.at(), false), _ -> true));
            settleUnread(Objects.requireNonNull(waiting.get(site.key())));
        }
    }

    /** Keeps the model's time from passing this record until a reading has followed it. */
    public void awaitReading(Origin origin) {
        add(Site.at(Site.Kind.NAMELESS, origin.monoNs(), null, false), new Clue.Touched(origin));
    }

    public void redirected(TrampolineCode trampoline, Origin origin) {
        addWhereUsed(trampoline.address(), new Clue.Redirected(origin, trampoline.address(), trampoline.callback()));
    }

    public void swapped(TrampolineCode older, TrampolineCode newer) {
        addWhereUsed(older.address(), new Clue.Swapped(newer.origin(), newer.address()));
    }

    /** An ops leaves a site that keeps two other users with no poke there, but its trampoline goes with it. */
    public void freed(TrampolineCode trampoline, Origin origin) {
        long address = trampoline.address();
        if (trampoline.mechanism() == Mechanism.FTRACE) {
            addWhereUsed(
                    address,
                    new Clue.Released(
                            origin, what -> what.mechanism() == Mechanism.FTRACE && what.trampoline() == address));
        }
    }

    /** Hooks go with the code that they are in, mostly with no poke. */
    public void codeGone(Predicate<Site> inCode, Origin origin) {
        known().filter(inCode).toList().forEach(site -> add(site, new Clue.Released(origin, _ -> true)));
    }

    public void programGone(long address, Origin origin) {
        Site site = Site.at(Site.Kind.PROGRAM, address, null, false);
        if (isHooked(site.key())) {
            add(site, new Clue.Released(origin, _ -> true));
        }
    }

    /** What a module had attached went some time before it did. */
    public void ownerGone(String module, Origin origin) {
        Predicate<Description> its = what -> module.equals(what.callback().owner()) || module.equals(what.patch());
        Clue clue = new Clue.Released(origin.orEarlier().probablyBy(origin.by()), its);
        sitesWith(its).forEach(site -> add(site, clue));
    }

    private void addWhereUsed(long trampoline, Clue clue) {
        Stream.concat(settledUses.sites(trampoline), waitingUses.sites(trampoline))
                .distinct()
                .map(this::siteOf)
                .toList()
                .forEach(site -> add(site, clue));
    }

    private Site siteOf(Site.Key hooked) {
        SiteState state = sites.get(hooked);
        return state != null
                ? state.site()
                : Objects.requireNonNull(waiting.get(hooked)).site();
    }

    private List<Site> sitesWith(Predicate<Description> test) {
        return sites.values().stream()
                .filter(state -> state.attachments().stream().anyMatch(attachment -> test.test(attachment.what())))
                .map(SiteState::site)
                .toList();
    }

    private Stream<Site> known() {
        return Stream.concat(
                sites.values().stream().map(SiteState::site),
                waiting.values().stream().map(Waiting::site).filter(site -> !sites.containsKey(site.key())));
    }

    private void add(Site site, Clue clue) {
        waiting.computeIfAbsent(site.key(), _ -> new Waiting(site, new ArrayList<>(2)))
                .clues
                .add(clue);
        waitingUses.add(trampolineOf(clue), site.key());
        clues++;
    }

    private static long trampolineOf(Clue clue) {
        return switch (clue) {
            case Clue.Rerouted poke ->
                poke.joiner() != null ? poke.joiner().target() : poke.to().target();
            case Clue.Swapped swap -> swap.trampoline();
            default -> 0;
        };
    }

    /** Lists what a reading says with the symbols of now, and takes that in once the pokes that raced with it are heard. */
    public void read(Reading reading, Occasion occasion, long dueNs) {
        ListedSites listing = new ListedSites();
        ListedSites offFtrace = new ListedSites();
        Origin origin = occasion.isFirst() ? Origin.baseline(occasion.origin().at()) : occasion.origin();
        Map<Mechanism, ListedSites.Riders> riders = new EnumMap<>(Mechanism.class);
        riders.put(Mechanism.KPROBE, kprobes.list(reading, listing));
        riders.put(Mechanism.LIVEPATCH, LivepatchMechanism.list(reading));
        riders.put(Mechanism.BPF, bpf.list(reading, offFtrace));
        ftrace.list(reading, origin, riders, listing);
        offFtrace
                .all()
                .forEach(
                        entry -> listing.at(entry.site, entry.route).attachments.addAll(entry.attachments));
        tracepoints.list(reading, listing);
        readings.add(new Queued(listing, occasion, reading.inventory().read().fromNs(), dueNs, false));
        sources = reading.sources();
    }

    /** A loss can be noticed just after a reading has shown what it hid. */
    public void lostSince(long fromNs) {
        for (int count = readings.size(); count > 0; count--) {
            Queued reading = readings.removeFirst();
            Occasion occasion = reading.occasion;
            readings.addLast(
                    occasion.origin().monoNs() < fromNs
                            ? reading
                            : new Queued(
                                    reading.listing,
                                    occasion.acrossGap(),
                                    reading.fromNs,
                                    reading.dueNs,
                                    reading.postponed));
        }
    }

    /** No change is still to come from before this time. */
    public long horizonNs() {
        long clueNs = waiting.isEmpty()
                ? Long.MAX_VALUE
                : waiting.firstEntry().getValue().firstNs();
        return readings.isEmpty()
                ? clueNs
                : Math.min(clueNs, readings.getFirst().occasion.origin().monoNs());
    }

    /** The record time at which {@link #step} has work; {@link Long#MAX_VALUE} if nothing waits. */
    public long dueNs() {
        if (!readings.isEmpty()) {
            return clues > MAX_CLUES_WHILE_READING ? Long.MIN_VALUE : readings.getFirst().dueNs;
        }
        if (waiting.isEmpty()) {
            return Long.MAX_VALUE;
        }
        // A recording with no readings, such as perf's, has nothing to wait for.
        return horizonNs() + (sources.at() == null || clues > MAX_CLUES ? 0 : WAIT_NS);
    }

    /** Takes in the oldest reading or, with none, gives up waiting for one at the site that has waited longest. */
    public void step() {
        Queued reading = readings.poll();
        if (reading == null) {
            settleUnread(waiting.firstEntry().getValue());
            return;
        }
        Map<Site.Key, List<SiteChange>> settled = new LinkedHashMap<>();
        Map<Site.Key, Site> all = new LinkedHashMap<>();
        Stream.concat(
                        waiting.values().stream().map(Waiting::site),
                        Stream.concat(reading.listing.all().stream().map(entry -> entry.site), known()))
                .forEach(site -> all.putIfAbsent(site.key(), site));
        for (Site site : all.values()) {
            Waiting poked = waiting.get(site.key());
            List<Clue> since = poked == null ? List.of() : poked.clues;
            if (reading.occasion.isFirst() && since.stream().anyMatch(Clue.Rerouted.class::isInstance)) {
                seed(site, since, reading);
            } else if (since.isEmpty()
                    ? !isAsListed(site.key(), reading)
                    : reading.occasion.isFirst() || since.getLast().origin().monoNs() < reading.fromNs) {
                SiteHistory history = history(site, since, reading);
                history.compare(
                        reading.listing.get(site.key()),
                        reading.occasion.after(lastReadNs.getOrDefault(site.key(), reading.occasion.previousNs())));
                if (history.awaitsPoke() && !reading.postponed) {
                    readings.addFirst(new Queued(
                            reading.listing, reading.occasion, reading.fromNs, reading.dueNs + POKE_DELAY_NS, true));
                    return;
                }
                settled.put(site.key(), history.changes());
            } else if (!since.isEmpty()) {
                lastReadNs.putIfAbsent(site.key(), reading.occasion.previousNs());
            }
        }
        settled.forEach(this::commit);
    }

    private void settleUnread(Waiting poked) {
        commit(poked.site.key(), history(poked.site, poked.clues, null).changes());
    }

    /** Most sites are just as they were, and a function trace has 50,000. */
    private boolean isAsListed(Site.Key key, Queued reading) {
        SiteState state = sites.get(key);
        ListedSites.Entry entry = reading.listing.get(key);
        return !reading.occasion.isFirst()
                && state != null
                && entry != null
                && state.route() == entry.route
                && state.target() == entry.target
                && state.site().or(entry.site).equals(state.site())
                && isDescribedBy(state.attachments(), entry);
    }

    private static boolean isDescribedBy(List<Attachment> attachments, ListedSites.Entry entry) {
        int singles = entry.attachments.size();
        if (attachments.size() != singles + entry.groups.size()) {
            return false;
        }
        for (int index = 0; index < attachments.size(); index++) {
            Description listed = index < singles ? entry.attachments.get(index) : entry.groups.get(index - singles);
            if (!attachments.get(index).what().equals(listed)) {
                return false;
            }
        }
        return true;
    }

    /**
     * A site was poked before its first reading was over. What the first poke's old bytes allow of that reading is the
     * baseline, and the next reading settles the pokes.
     */
    private void seed(Site site, List<Clue> since, Queued reading) {
        Clue.Destination from = since.stream()
                .filter(Clue.Rerouted.class::isInstance)
                .map(clue -> ((Clue.Rerouted) clue).from())
                .findFirst()
                .orElseThrow();
        ListedSites.Entry listed = reading.listing.get(site.key());
        ListedSites.Entry before = null;
        if (from.route() != Route.NONE && listed != null) {
            Identity user = from.user() == null
                    ? Identity.UNKNOWN
                    : ftrace.user(from, false).identity();
            before = new ListedSites().at(listed.site, from.route());
            before.target = from.target();
            before.attachments.addAll(listed.attachments.stream()
                    .filter(what -> what.identity().fits(user))
                    .toList());
            before.groups.addAll(listed.groups.stream()
                    .filter(what -> what.identity().fits(user))
                    .toList());
        }
        if (from.route() == Route.NONE || !sites.containsKey(site.key())) {
            SiteHistory history = history(site, List.of(), null);
            history.compare(before, reading.occasion);
            publish(history.changes());
        }
    }

    private SiteHistory history(Site site, List<Clue> since, @Nullable Queued reading) {
        SiteState known = sites.get(site.key());
        SiteState start = known == null
                ? SiteState.empty(site)
                : new SiteState(known.site().or(site), known.route(), known.target(), known.attachments());
        SiteHistory history = new SiteHistory(start, ftrace, attribution);
        ListedSites.Entry entry = reading == null ? null : reading.listing.get(site.key());
        boolean sweeping = reading != null && reading.occasion.sweeping();
        List<Description> swept = entry == null || !sweeping
                ? List.of()
                : Stream.concat(entry.attachments.stream(), entry.groups.stream())
                        .toList();
        since.forEach(
                clue -> history.follow(clue, sources.covers(site.kind(), Mechanism.FTRACE), sweeping ? swept : null));
        return history;
    }

    private void commit(Site.Key key, List<SiteChange> steps) {
        lastReadNs.remove(key);
        Waiting done = waiting.remove(key);
        if (done != null) {
            clues -= done.clues.size();
            done.clues.forEach(clue -> waitingUses.remove(trampolineOf(clue), key));
        }
        publish(steps);
    }

    private void publish(List<SiteChange> steps) {
        if (!steps.isEmpty()) {
            put(steps.getLast().after());
            steps.forEach(changes);
        }
    }

    private void put(SiteState state) {
        SiteState before = state.isEmpty()
                ? sites.remove(state.site().key())
                : sites.put(state.site().key(), state);
        if (before != null) {
            before.attachments()
                    .forEach(attachment -> settledUses.remove(
                            attachment.what().trampoline(), state.site().key()));
        }
        state.attachments()
                .forEach(attachment -> settledUses.add(
                        attachment.what().trampoline(), state.site().key()));
    }
}
