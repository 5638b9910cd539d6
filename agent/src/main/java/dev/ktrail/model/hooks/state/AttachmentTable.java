package dev.ktrail.model.hooks.state;

import dev.ktrail.decode.Location;
import dev.ktrail.format.fact.HostRules;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What is attached at the model's present time. It takes each change, and describes the result. */
public final class AttachmentTable {
    private static final int FEW = 8;
    private static final Comparator<SiteState> ORDER = Comparator.<SiteState, Site>comparing(
            SiteState::site,
            Comparator.comparing(Site::address, Comparator.nullsLast(Comparator.naturalOrder()))
                    .thenComparing(Site::kind)
                    .thenComparing(site -> site.key().name())
                    .thenComparingLong(site -> site.key().number()));

    /** How many sites call one trampoline, and at how many more its callback runs through the common caller. */
    private static final class Reach {
        int sites;
        int sharedSites;
    }

    private final Map<Site.Key, SiteState> sites = new HashMap<>();
    private final TreeMap<Long, TrampolineCode> trampolines = new TreeMap<>();
    private final Map<Long, Reach> reaches = new HashMap<>();
    private final Set<Long> served = new HashSet<>();
    private final int[] hooks = new int[Mechanism.values().length];
    private final Exits exits;
    private final UnaryOperator<TrampolineCode> bestKnown;
    private @Nullable HookRules rules;
    private Health health = Health.UNKNOWN;
    private Sources sources = Sources.NONE;
    private IdentityHashMap<Attachment, Attachment> seenCopies = new IdentityHashMap<>();
    private long seenNs;

    /** @param bestKnown adds what has since been learnt of a trampoline */
    public AttachmentTable(Exits exits, UnaryOperator<TrampolineCode> bestKnown) {
        this.exits = exits;
        this.bestKnown = bestKnown;
    }

    public void expect(@Nullable List<HostRules.Rule> written) {
        HookRules newRules = written == null ? null : new HookRules(written);
        if (newRules != null) {
            sites.values().forEach(state -> newRules.count(state, 1));
        }
        rules = newRules;
    }

    /** The required rules that nothing meets. */
    public List<UnmetRule> missing() {
        return rules == null ? List.of() : rules.missing(sources);
    }

    public void listed(Health newHealth, Sources newSources) {
        health = newHealth;
        sources = newSources;
    }

    /** Returns what there is to tell of it, if anything. */
    public @Nullable HookChange apply(SiteChange step) {
        set(step.after());
        Attachment joined = step.joined();
        Attachment left = step.left();
        Attachment concerned = joined != null ? joined : left;
        if (concerned == null) {
            return null;
        }
        Mechanism mechanism = concerned.mechanism();
        Site site = step.after().site();
        long nowNs = step.origin().monoNs();
        Change change = !step.before().has(mechanism)
                ? Change.ADDED
                : step.after().has(mechanism) ? Change.CHANGED : Change.REMOVED;
        return new HookChange(
                seen(step.origin(), nowNs),
                change,
                hook(change == Change.REMOVED ? step.before() : step.after(), mechanism, nowNs),
                joined == null ? Change.REMOVED : left == null ? Change.ADDED : Change.CHANGED,
                seen(concerned, nowNs),
                unexpected(site, concerned));
    }

    public void set(SiteState state) {
        SiteState before = state.isEmpty()
                ? sites.remove(state.site().key())
                : sites.put(state.site().key(), state);
        if (before != null) {
            count(before, -1);
        }
        count(state, 1);
    }

    /** A trampoline that is new, or has another callback. */
    public void set(TrampolineCode trampoline) {
        TrampolineCode before = trampolines.put(trampoline.address(), trampoline);
        if (before != null && !before.isSame(trampoline)) {
            served.remove(trampoline.address());
        }
        // After a restart, hooks are known before their trampolines are.
        if (reaches.containsKey(trampoline.address())) {
            served.add(trampoline.address());
        }
    }

    public void remove(TrampolineCode trampoline) {
        TrampolineCode present = trampolines.get(trampoline.address());
        if (present != null && present.isSame(trampoline)) {
            trampolines.remove(trampoline.address());
            served.remove(trampoline.address());
        }
    }

    /** The trampolines that some hook has used. */
    public Set<Long> served() {
        return served;
    }

    /** Whether a hook accounts for a trampoline that exists, so that it is no news of its own. */
    public boolean servesHook(TrampolineCode trampoline) {
        return served.contains(trampoline.address())
                || bestKnown.apply(trampoline).isPlaceholder();
    }

    /** The same origin, with whether its processes had exited by then. */
    public Origin seen(Origin origin, long nowNs) {
        return origin.withActors(actor -> exits.at(actor, nowNs));
    }

    private Attachment seen(Attachment attachment, long nowNs) {
        return attachment.withActors(actor -> exits.at(actor, nowNs));
    }

    /** A probe for each CPU makes hundreds of changes at one time, each of which lists the others. */
    private Attachment seenAmongMany(Attachment attachment, long nowNs) {
        if (nowNs != seenNs) {
            seenNs = nowNs;
            seenCopies = new IdentityHashMap<>();
        }
        return seenCopies.computeIfAbsent(attachment, _ -> seen(attachment, nowNs));
    }

    public HookState state(long nowNs, @Nullable List<ModuleState> modules, List<UnmetRule> unmetModuleRules) {
        List<Hook> rows = new ArrayList<>();
        listable().sorted(ORDER).forEachOrdered(state -> rows.addAll(hooks(state, nowNs)));
        return new HookState(
                Collections.unmodifiableList(rows),
                trampolines.values().stream().map(code -> row(code, nowNs)).toList(),
                health.livepatches(),
                health.ftrace(),
                sources,
                modules,
                rules == null ? List.of() : rules.idle(sites.values(), sources),
                unmetModuleRules);
    }

    /** The hooks at one site. */
    public List<Hook> hooks(Site.Key site, long nowNs) {
        SiteState state = sites.get(site);
        return state == null ? List.of() : hooks(state, nowNs);
    }

    private List<Hook> hooks(SiteState state, long nowNs) {
        List<Hook> found = new ArrayList<>(1);
        for (Mechanism mechanism : Mechanism.values()) {
            if (state.has(mechanism)) {
                found.add(hook(state, mechanism, nowNs));
            }
        }
        return found;
    }

    public HookCounts counts(
            @Nullable Integer unexpectedModules, @Nullable Long unexplainedBytes, @Nullable Integer hiddenModules) {
        Map<Mechanism, Integer> counts = new EnumMap<>(Mechanism.class);
        for (Mechanism mechanism : Mechanism.values()) {
            if (sources.tables() || (mechanism != Mechanism.TRACEPOINT && mechanism != Mechanism.UPROBE)) {
                counts.put(mechanism, hooks[mechanism.ordinal()]);
            }
        }
        List<TrampolineCode> ftrace =
                trampolines.values().stream().filter(code -> !code.isBpf()).toList();
        int active = (int) ftrace.stream().filter(code -> reach(code).sites > 0).count();
        return new HookCounts(
                Collections.unmodifiableMap(counts),
                sources.listsFunctions(),
                active,
                ftrace.size() - active,
                rules == null
                        ? null
                        : listable().mapToInt(this::unexpectedHooks).sum(),
                missingCount(),
                unexpectedModules,
                unexplainedBytes,
                hiddenModules,
                health.ftrace(),
                health.livepatches());
    }

    /** One that is surely missing deserves its alarm, whatever is unknown of the others. */
    private @Nullable Integer missingCount() {
        List<UnmetRule> unmet = missing();
        int count = (int) unmet.stream().filter(UnmetRule::certain).count();
        return rules == null || (count == 0 && !unmet.isEmpty()) ? null : count;
    }

    public Trampoline row(TrampolineCode then, long nowNs) {
        TrampolineCode code = bestKnown.apply(then);
        TrampolineCode.Stub stub = code.stub();
        Location ops = stub == null ? null : stub.opsLocation();
        Callback callback = code.callback();
        Origin origin = seen(code.origin(), nowNs);
        return new Trampoline(
                code.address(),
                code.length(),
                code.isBpf(),
                code.name(),
                callback.name() != null ? callback.name() : callback.dispatcher(),
                callback.owner(),
                stub == null ? null : stub.ops(),
                ops == null || ops.offset() != 0 ? null : ops.symbol(),
                stub == null ? null : stub.savesRegisters(),
                code.calls().stream().map(TrampolineCode.Call::symbol).toList(),
                reach(code).sites,
                reach(code).sharedSites,
                origin.since(),
                origin.by(),
                origin.evidence());
    }

    /** The lists name the hooks whose pokes have no name, so those would count twice. */
    private Stream<SiteState> listable() {
        return sites.values().stream().filter(state -> state.site().kind() != Site.Kind.NAMELESS);
    }

    private int unexpectedHooks(SiteState state) {
        return (int) state.attachments().stream()
                .filter(attachment -> Boolean.TRUE.equals(unexpected(state.site(), attachment)))
                .map(Attachment::mechanism)
                .distinct()
                .count();
    }

    private @Nullable Boolean unexpected(Site site, Attachment attachment) {
        return rules == null ? null : rules.unexpected(site, attachment);
    }

    private Hook hook(SiteState state, Mechanism mechanism, long nowNs) {
        List<Attachment> attachments = new ArrayList<>(1);
        Set<Mechanism> others = EnumSet.noneOf(Mechanism.class);
        List<Attachment> uncovered = new ArrayList<>(0);
        boolean judged = false;
        for (Attachment attachment : state.attachments()) {
            if (attachment.mechanism() == mechanism) {
                attachments.add(
                        state.attachments().size() > FEW ? seenAmongMany(attachment, nowNs) : seen(attachment, nowNs));
                Boolean unexpected = unexpected(state.site(), attachment);
                judged = unexpected != null;
                if (Boolean.TRUE.equals(unexpected)) {
                    uncovered.add(attachments.getLast());
                }
            } else {
                others.add(attachment.mechanism());
            }
        }
        // A BPF trampoline runs at a shared site too; an ftrace trampoline is bypassed there.
        long trampoline = state.target() == 0 && mechanism == Mechanism.BPF
                ? attachments.getFirst().what().trampoline()
                : state.target();
        boolean onFtrace = state.route().isCall() && state.site().kind() != Site.Kind.PROGRAM;
        SiteState entry = state.site().kind() == Site.Kind.BREAKPOINT
                ? sites.get(state.site().entry())
                : state;
        return new Hook(
                state.site(),
                mechanism,
                state.route(),
                trampoline == 0 ? null : trampoline,
                List.copyOf(attachments),
                onFtrace ? state.oneForEachOps().size() : null,
                List.copyOf(others),
                mechanism != Mechanism.LIVEPATCH && entry != null && entry.has(Mechanism.LIVEPATCH),
                judged,
                List.copyOf(uncovered));
    }

    private Reach reach(TrampolineCode code) {
        return reaches.getOrDefault(code.address(), new Reach());
    }

    private void count(SiteState state, int step) {
        if (rules != null) {
            rules.count(state, step);
        }
        if (state.site().kind() == Site.Kind.NAMELESS) {
            return;
        }
        for (Mechanism mechanism : Mechanism.values()) {
            hooks[mechanism.ordinal()] += state.has(mechanism) ? step : 0;
        }
        for (Attachment attachment : state.oneForEachOps()) {
            long address =
                    state.target() != 0 ? state.target() : attachment.what().trampoline();
            if (address != 0) {
                Reach reach = reaches.computeIfAbsent(address, _ -> new Reach());
                reach.sites += state.target() != 0 ? step : 0;
                reach.sharedSites += state.target() != 0 ? 0 : step;
                if (reach.sites == 0 && reach.sharedSites == 0) {
                    reaches.remove(address);
                } else if (trampolines.containsKey(address)) {
                    served.add(address);
                }
            }
        }
    }
}
