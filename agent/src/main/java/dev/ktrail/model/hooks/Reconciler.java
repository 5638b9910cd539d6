package dev.ktrail.model.hooks;

import dev.ktrail.decode.Location;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Brings the sites in line with one reading of the kernel's lists. What differs is an inferred change. */
final class Reconciler {
    /** How long the recorder may take to open a probe on every CPU, and the lists to show that. */
    private static final long OWN_ATTACH_NS = 30_000_000_000L;

    private final Sites sites;
    private final Trampolines trampolines;
    private final Modules modules;
    private final Reading reading;
    private final long recentNs;

    /** @param recentNs a registration from then on may be what the reading found */
    Reconciler(Sites sites, Trampolines trampolines, Modules modules, Reading reading, long recentNs) {
        this.sites = sites;
        this.trampolines = trampolines;
        this.modules = modules;
        this.reading = reading;
        this.recentNs = recentNs;
    }

    void ftraceSites() {
        for (Reading.Function function : reading.functions) {
            Site site = function.exact() ? sites.openExact(function.key(), function.location()) : rough(function);
            site.listedIn = reading.number;
            if (!reading.raced(site)) {
                listed(site, function.entry());
            }
        }
        if (!reading.listsFunctions) {
            kprobesOnFtrace();
            return;
        }
        for (Site site : sites.all()) {
            if (site.listedIn < reading.number
                    && !reading.raced(site)
                    && !site.state.route().isBreakpoint()
                    && !site.isInBpfProgram()) {
                sites.change(site, SiteState.EMPTY, reading.origin);
            }
        }
    }

    /**
     * Takes in the kprobes that are not on ftrace.
     *
     * @param arming the origin for probes that turn out armed or disarmed; null to correct only the counts
     */
    void breakpoints(@Nullable Origin arming) {
        Map<Long, KprobeList.Entry> kprobes = reading.kprobes;
        if (kprobes == null) {
            return;
        }
        for (Site site : sites.all()) {
            if (arming != null
                    && site.state.route().isBreakpoint()
                    && !reading.raced(site)
                    && !kprobes.containsKey(site.key)) {
                sites.change(site, SiteState.EMPTY, arming);
            }
        }
        kprobes.forEach((key, kprobe) -> {
            Site known = sites.at(key);
            boolean armed = known != null && known.state.route().isBreakpoint();
            if (kprobe.onFtrace() || (known != null && reading.raced(known))) {
                return;
            }
            if (known != null && armed && arming == null) {
                resize(known, known.state, kprobe.count(), reading.origin);
            } else if (!armed && arming != null) {
                SiteState state = new SiteState(kprobe.optimised() ? Route.JUMP : Route.INT3, 0, List.of());
                resize(sites.open(key, kprobe.location()), state, kprobe.count(), arming);
            }
        });
    }

    /** With debugfs but no tracefs, kprobes are the only users of ftrace that anything lists. */
    private void kprobesOnFtrace() {
        Map<Long, KprobeList.Entry> kprobes = reading.kprobes;
        if (kprobes == null || Boolean.FALSE.equals(reading.lists.ftraceEnabled())) {
            return;
        }
        for (Site site : sites.all()) {
            if (!site.state.route().isBreakpoint() && !reading.raced(site) && !kprobes.containsKey(site.key)) {
                resize(site, site.state, 0, reading.origin);
            }
        }
        kprobes.forEach((key, kprobe) -> {
            Site site = kprobe.onFtrace() ? sites.open(key, kprobe.location()) : null;
            if (site != null && !reading.raced(site)) {
                boolean unknown = site.state.route() == Route.NONE;
                resize(
                        site,
                        unknown ? new SiteState(Route.TRAMPOLINE, 0, List.of()) : site.state,
                        kprobe.count(),
                        reading.origin);
            }
        });
    }

    private void resize(Site site, SiteState state, int kprobes, Origin origin) {
        List<Use> uses = new ArrayList<>(state.uses());
        List<Use> present = state.of(Mechanism.KPROBE);
        uses.removeAll(present.subList(Math.min(kprobes, present.size()), present.size()));
        for (int count = present.size(); count < kprobes; count++) {
            Origin own = justAttachedByRecorder(present);
            uses.add(new Use(own == null ? origin : origin.probablyBy(own), Mechanism.KPROBE));
        }
        sites.change(site, state.with(uses), origin);
    }

    private Site rough(Reading.Function function) {
        Site site = function.key() < 0 ? sites.entryOf(function.key()) : sites.at(function.key());
        if (site == null) {
            site = sites.open(function.key(), function.location());
            site.exact = false;
        }
        return site;
    }

    private void listed(Site site, EnabledFunctions.Entry entry) {
        LiveTrampoline own = entry.count() == 1 && !entry.direct() ? trampolineOf(entry) : null;
        Location direct = entry.directTarget();
        String directName = direct == null ? null : direct.symbol();
        LiveTrampoline bpf = directName == null ? null : trampolines.bpfNamed(directName);
        Users users = new Users(site, entry, own, bpf, reading);
        List<Use> uses = new ArrayList<>();
        sites.amend(site, () -> uses.addAll(users.corrected(this::newcomer)));
        sites.change(site, state(site, entry, own != null ? own : bpf, uses), reading.origin);
    }

    private static SiteState state(
            Site site, EnabledFunctions.Entry entry, @Nullable LiveTrampoline trampoline, List<Use> uses) {
        if (entry.count() == 1 && entry.direct()) {
            long known = site.state.route() == Route.DIRECT ? site.state.target() : 0;
            return new SiteState(Route.DIRECT, trampoline == null ? known : trampoline.address, uses);
        }
        if (entry.count() == 1 && trampoline != null) {
            return new SiteState(Route.TRAMPOLINE, trampoline.address, uses);
        }
        return new SiteState(entry.savesRegisters() ? Route.SHARED_REGS : Route.SHARED, 0, uses);
    }

    /** The list names the callback even where kcore is unreadable or the trampoline calls a wrapper. */
    private @Nullable LiveTrampoline trampolineOf(EnabledFunctions.Entry entry) {
        if (entry.trampoline() == 0) {
            return null;
        }
        LiveTrampoline trampoline = trampolines.at(entry.trampoline());
        if (trampoline == null) {
            trampoline = trampolines.create(entry.trampoline(), LiveTrampoline.FTRACE_NAME, reading.origin);
            trampoline.hearsay = true;
        }
        if (!trampoline.callback.isKnown()) {
            trampoline.callback.learn(entry.callback());
        }
        return trampoline;
    }

    /** An attachment that caused no poke at its site, laid to whatever else was seen of it. */
    private Use newcomer(
            Mechanism mechanism, @Nullable LiveTrampoline known, @Nullable String patch, List<Use> others) {
        LiveTrampoline trampoline = known == null && mechanism == Mechanism.FTRACE ? justRegistered(others) : known;
        Origin own = mechanism == Mechanism.KPROBE ? justAttachedByRecorder(others) : null;
        Origin related = own != null ? own : modules.loading(patch);
        if (trampoline != null && isRecent(trampoline.registered) && patch == null && mechanism != Mechanism.KPROBE) {
            related = trampoline.registered;
        }
        Use use = new Use(reading.origin.probablyBy(related), mechanism);
        if (trampoline != null) {
            use.trampoline = trampoline;
            use.callback = trampoline.callback;
        }
        use.patch = patch;
        return use;
    }

    /** The recorder attaches a kprobe once for each CPU and probe, and only the first attachment causes a poke. */
    private @Nullable Origin justAttachedByRecorder(List<Use> uses) {
        for (Use use : uses) {
            Actor by = use.origin.by();
            if (use.mechanism == Mechanism.KPROBE
                    && by != null
                    && by.own()
                    && use.origin.evidence() == Evidence.OBSERVED
                    && reading.origin.at().monoNs() - use.origin.at().monoNs() < OWN_ATTACH_NS) {
                return use.origin;
            }
        }
        return null;
    }

    private @Nullable LiveTrampoline justRegistered(List<Use> others) {
        if (reading.origin.evidence() == Evidence.BASELINE) {
            return null;
        }
        List<LiveTrampoline> found = trampolines.all().stream()
                .filter(trampoline -> trampoline.mechanism() == Mechanism.FTRACE
                        && isRecent(trampoline.registered)
                        && !trampoline.callback.isPlaceholder()
                        && others.stream().noneMatch(use -> use.trampoline == trampoline))
                .limit(2)
                .toList();
        return found.size() == 1 ? found.getFirst() : null;
    }

    private boolean isRecent(Origin origin) {
        return origin.evidence() == Evidence.OBSERVED && origin.at().monoNs() >= recentNs;
    }
}
