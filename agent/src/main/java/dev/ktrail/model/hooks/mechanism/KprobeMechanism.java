package dev.ktrail.model.hooks.mechanism;

import dev.ktrail.format.Recent;
import dev.ktrail.format.fact.HookTables;
import dev.ktrail.format.fact.OwnKprobes;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.model.hooks.evidence.BpfLinks;
import dev.ktrail.model.hooks.evidence.Instructions;
import dev.ktrail.model.hooks.evidence.KprobeList;
import dev.ktrail.model.hooks.evidence.Poke;
import dev.ktrail.model.hooks.evidence.PokeKind;
import dev.ktrail.model.hooks.evidence.Reading;
import dev.ktrail.model.hooks.mechanism.Clue.Destination;
import dev.ktrail.model.hooks.state.Actor;
import dev.ktrail.model.hooks.state.Attachment;
import dev.ktrail.model.hooks.state.Callback;
import dev.ktrail.model.hooks.state.Description;
import dev.ktrail.model.hooks.state.Identity;
import dev.ktrail.model.hooks.state.Mechanism;
import dev.ktrail.model.hooks.state.Origin;
import dev.ktrail.model.hooks.state.Route;
import dev.ktrail.model.hooks.state.Site;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Kprobes, on ftrace or on a breakpoint. An attachment is a {@code struct kprobe}, once for each program that it runs. */
final class KprobeMechanism {
    private static final Description OFF_FTRACE =
            Description.of(Mechanism.KPROBE, Identity.of(Mechanism.KPROBE), Callback.UNKNOWN);
    static final Description ON_FTRACE = onFtrace(OFF_FTRACE);

    /** How long the first release may have taken to open a probe on every CPU, and its lists to show that. */
    private static final long OWN_ATTACH_NS = 30_000_000_000L;

    private static final int MAX_OWN = 1 << 16;

    private record Target(
            @Nullable String function, @Nullable String module, long offset, boolean returns) {
        /** The kernel moves a probe at a function's start past its endbr64. */
        static Target of(@Nullable String function, @Nullable String module, long offset, boolean returns) {
            return new Target(function, module, offset == Site.ENTRY_BYTES ? 0 : offset, returns);
        }
    }

    private final Naming naming;
    private final RunStarted run;
    private final Function<Site.Key, List<Attachment>> known;
    private final Recent<String, OwnKprobes> announced = new Recent<>(MAX_OWN);
    private final Recent<Site.Key, Origin> ownPokes = new Recent<>(MAX_OWN);

    KprobeMechanism(Naming naming, RunStarted run, Function<Site.Key, List<Attachment>> known) {
        this.naming = naming;
        this.run = run;
        this.known = known;
    }

    private static Description onFtrace(Description kprobe) {
        return kprobe.with(kprobe.identity().with(Identity.Kind.REGISTERS, true))
                .with(kprobe.callback().behind(Callback.KPROBE_HANDLER));
    }

    /** A one-byte poke arms or disarms the site; a longer one swaps its int3 and a jump. */
    static Clue clue(Poke poke) {
        return new Clue.Rerouted(
                poke.origin(), destination(poke, poke.before()), destination(poke, poke.after()), null);
    }

    private static Destination destination(Poke poke, Poke.Side side) {
        if (side.shape() == Instructions.Shape.INT3) {
            return new Destination(Route.INT3, 0, null, OFF_FTRACE);
        }
        return poke.kind() == PokeKind.KPROBE_OPTIMISED
                ? new Destination(Route.JUMP, 0, null, OFF_FTRACE)
                : Destination.of(Route.NONE);
    }

    void announced(OwnKprobes own) {
        announced.put(own.identity(), own);
    }

    Iterable<OwnKprobes> announcements() {
        return announced.values();
    }

    void poked(Site site, Origin origin) {
        Actor thread = origin.thread();
        if (!run.isTracking() && thread != null && thread.own()) {
            ownPokes.put(site.key(), origin);
        }
    }

    /** Lists those on breakpoints, and returns those on ftrace. */
    ListedSites.Riders list(Reading reading, ListedSites listing) {
        ListedSites onFtrace = reading.sources().listsFunctions() ? new ListedSites() : listing;
        HookTables tables = reading.tables();
        List<KprobeList.Entry> listed = reading.kprobes();
        for (HookTables.Kprobe kprobe :
                tables == null || reading.kprobesAreOff() ? List.<HookTables.Kprobe>of() : tables.kprobes()) {
            Site site = naming.site(kprobe.onFtrace() ? Site.Kind.CALL : Site.Kind.BREAKPOINT, kprobe.site());
            add(
                    kprobe.onFtrace() ? onFtrace : listing,
                    site,
                    kprobe.optimised(),
                    kprobe.returns(),
                    naming.describe(Mechanism.KPROBE, kprobe.probe(), reading.links()));
        }
        for (KprobeList.Entry kprobe :
                listed == null || reading.kprobesAreOff() ? List.<KprobeList.Entry>of() : listed) {
            if (!kprobe.onFtrace() || !reading.ftraceIsOff()) {
                add(
                        kprobe.onFtrace() ? onFtrace : listing,
                        naming.kprobeSite(kprobe),
                        kprobe.optimised(),
                        kprobe.returns(),
                        OFF_FTRACE);
            }
        }
        explain(
                Stream.concat(onFtrace.all().stream(), listing.all().stream())
                        .distinct()
                        .toList(),
                reading);
        return (site, _) -> {
            ListedSites.Entry entry = onFtrace.get(site.key());
            if (entry == null) {
                return List.of();
            }
            listing.at(entry.site, Route.NONE);
            return entry.attachments;
        };
    }

    private static void add(ListedSites listing, Site site, boolean optimised, boolean returns, Description kprobe) {
        boolean onFtrace = site.kind() == Site.Kind.CALL;
        Description described = kprobe.with(kprobe.identity().with(Identity.Kind.RETURNS, returns));
        listing.at(site, onFtrace ? Route.TRAMPOLINE : optimised ? Route.JUMP : Route.INT3)
                .attachments
                .add(onFtrace ? onFtrace(described) : described);
    }

    /** Where the tables do not say who holds a kprobe, descriptors name its program, and the recorder counts its own. */
    private void explain(List<ListedSites.Entry> entries, Reading reading) {
        Map<Target, Integer> own = new HashMap<>();
        announced
                .values()
                .forEach(some -> own.merge(
                        Target.of(some.function(), some.module(), some.offset(), some.returns()),
                        some.count(),
                        Integer::sum));
        Map<Target, Map<Long, BpfLinks.Link>> programs =
                reading.tables() == null ? programs(reading.links()) : Map.of();
        if (run.isTracking() && own.isEmpty() && programs.isEmpty()) {
            return;
        }
        for (ListedSites.Entry entry : entries) {
            Long offset = entry.site.offset();
            for (boolean returns : new boolean[] {false, true}) {
                Target target =
                        Target.of(entry.site.function(), entry.site.module(), offset == null ? 0 : offset, returns);
                Target anyModule = new Target(target.function(), null, target.offset(), returns);
                for (BpfLinks.Link link :
                        programs.getOrDefault(anyModule, Map.of()).values()) {
                    replace(entry, returns, 1, kprobe -> Naming.running(kprobe, link, reading.links()));
                }
                markOwn(entry, returns, own.getOrDefault(target, 0), reading);
            }
        }
    }

    /** A program shows both in its link and in its perf descriptor. */
    private static Map<Target, Map<Long, BpfLinks.Link>> programs(BpfLinks links) {
        Map<Target, Map<Long, BpfLinks.Link>> found = new HashMap<>();
        for (BpfLinks.Link link : links.all()) {
            String type = link.field("event_type");
            Long offset = link.number("offset");
            Long id = link.program().id();
            if ((type.equals("kprobe") || type.equals("kretprobe")) && offset != null && id != null) {
                found.computeIfAbsent(
                                Target.of(link.field("name"), null, offset, type.equals("kretprobe")),
                                _ -> new TreeMap<>())
                        .putIfAbsent(id, link);
            }
        }
        return found;
    }

    /**
     * Marks as many as the recorder announced, unless that would leave too few for the strangers that are known. The
     * first release announced none, but opened one on each CPU right after its poke.
     */
    private void markOwn(ListedSites.Entry entry, boolean returns, int announcedCount, Reading reading) {
        if (run.isTracking() && announcedCount == 0) {
            return;
        }
        List<Description> alike = entry.attachments.stream()
                .filter(kprobe -> isKind(kprobe, returns))
                .toList();
        List<Attachment> present = known.apply(entry.site.key()).stream()
                .filter(one -> isKind(one.what(), returns))
                .toList();
        int ownPresent = (int) present.stream().filter(Attachment::isOwn).count();
        int room = alike.size() - (present.size() - ownPresent);
        Origin poke = ownPokes.get(entry.site.key());
        int cpus = Objects.requireNonNullElse(run.cpus(), 1);
        boolean opening = poke != null
                && room >= cpus
                && reading.inventory().read().fromNs() - poke.monoNs() < OWN_ATTACH_NS
                && (cpus > 1 || known.apply(entry.site.key()).isEmpty());
        int quota = run.isTracking() ? announcedCount : opening ? cpus : 0;
        int count = Math.min(quota, Math.max(ownPresent, room));
        // The tables name the holders themselves, unless the recorder is in a pid namespace of its own.
        if (count > 0
                && alike.stream()
                        .allMatch(kprobe -> kprobe.custody().holders().stream().noneMatch(Actor::own))
                && (reading.tables() == null || alike.size() == count)) {
            int pid = Objects.requireNonNullElse(run.pid(), 0);
            Actor recorder = poke != null && poke.thread() != null
                    ? poke.thread()
                    : new Actor(pid, pid, null, null, null, null, false, true, false, 0, null);
            replace(
                    entry,
                    returns,
                    count,
                    kprobe -> kprobe.with(new Description.Custody(List.of(recorder), List.of())));
        }
    }

    private static void replace(
            ListedSites.Entry entry, boolean returns, int count, UnaryOperator<Description> explained) {
        int left = count;
        for (int index = 0; index < entry.attachments.size() && left > 0; index++) {
            Description kprobe = entry.attachments.get(index);
            if (isKind(kprobe, returns)
                    && kprobe.program() == null
                    && kprobe.custody().holders().isEmpty()) {
                entry.attachments.set(index, explained.apply(kprobe));
                left--;
            }
        }
    }

    private static boolean isKind(Description kprobe, boolean returns) {
        return Objects.equals(kprobe.identity().get(Identity.Kind.RETURNS), returns ? 1L : 0L);
    }
}
