package dev.ktrail.model.hooks.mechanism;

import dev.ktrail.decode.Location;
import dev.ktrail.format.fact.HookTables;
import dev.ktrail.model.hooks.evidence.EnabledFunctions;
import dev.ktrail.model.hooks.evidence.Poke;
import dev.ktrail.model.hooks.evidence.Reading;
import dev.ktrail.model.hooks.evidence.Trampolines;
import dev.ktrail.model.hooks.mechanism.Clue.Destination;
import dev.ktrail.model.hooks.state.Actor;
import dev.ktrail.model.hooks.state.Callback;
import dev.ktrail.model.hooks.state.Description;
import dev.ktrail.model.hooks.state.Identity;
import dev.ktrail.model.hooks.state.Mechanism;
import dev.ktrail.model.hooks.state.Origin;
import dev.ktrail.model.hooks.state.Program;
import dev.ktrail.model.hooks.state.Route;
import dev.ktrail.model.hooks.state.Site;
import dev.ktrail.model.hooks.state.TrampolineCode;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.LongPredicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The users of ftrace's call sites. An attachment is an ftrace_ops at a site, or a subops or fprobe behind one. */
final class FtraceMechanism {
    /** How long after a thread's registering an ftrace_ops its site pokes are taken to be for that. */
    private static final long REGISTERING_NS = 3_000_000_000L;

    private static final Description PLAIN =
            Description.of(Mechanism.FTRACE, Identity.of(Mechanism.FTRACE), Callback.UNKNOWN);

    private final Naming naming;
    private final Trampolines trampolines;
    private final BpfMechanism bpf;

    /** A storm describes one trampoline 50,000 times. */
    private @Nullable TrampolineCode lastDescribed;

    private Description lastDescription = PLAIN;

    FtraceMechanism(Naming naming, Trampolines trampolines, BpfMechanism bpf) {
        this.naming = naming;
        this.trampolines = trampolines;
        this.bpf = bpf;
    }

    /** @param atWork whether some site is served through the trampoline at an address */
    Clue clue(Poke poke, LongPredicate atWork) {
        Destination joiner = poke.after().route().isShared() ? joiner(poke, atWork) : null;
        return new Clue.Rerouted(
                poke.origin(), destination(poke.before(), null), destination(poke.after(), poke.origin()), joiner);
    }

    private Destination destination(Poke.Side side, @Nullable Origin attaching) {
        TrampolineCode trampoline = side.trampoline();
        if (trampoline != null) {
            return through(trampoline, attaching);
        }
        if (side.route() == Route.TRAMPOLINE) {
            return new Destination(Route.TRAMPOLINE, side.target(), null, graph(side.target()));
        }
        if (side.route() != Route.DIRECT) {
            return Destination.of(side.route());
        }
        Location target = side.location();
        Description user = target != null && target.symbol() != null && Program.isSymbol(target.symbol())
                ? bpf.replacement(side.target(), target.symbol())
                : Description.SOME_OPS.with(
                        target != null && target.module() != null ? Callback.at(target) : Callback.UNKNOWN);
        return new Destination(Route.DIRECT, side.target(), null, user);
    }

    /** @param caller the address of {@link TrampolineCode#GRAPH_CALLER}; 0 if it is hidden */
    private static Description graph(long caller) {
        Identity identity = PLAIN.identity()
                .with(Identity.Kind.TRAMPOLINE, caller == 0 ? null : caller)
                .with(Identity.Kind.REGISTERS, false);
        return PLAIN.with(identity)
                .with(Callback.inKernel(TrampolineCode.GRAPH_CALLER))
                .through(caller);
    }

    private Destination through(TrampolineCode trampoline, @Nullable Origin attaching) {
        return trampoline.isBpf()
                ? new Destination(Route.DIRECT, trampoline.address(), trampoline, bpf.guess(trampoline, attaching))
                : new Destination(Route.TRAMPOLINE, trampoline.address(), trampoline, describe(trampoline));
    }

    /** The ops that the thread has just registered or, with none, the only one that can have widened its filter. */
    private @Nullable Destination joiner(Poke poke, LongPredicate atWork) {
        Actor thread = poke.origin().thread();
        TrampolineCode registered = thread == null ? null : trampolines.lastRegisteredBy(thread.tid());
        if (registered != null
                && poke.origin().monoNs() - registered.registered().monoNs() < REGISTERING_NS
                && (registered.isPlaceholder() || couldJoin(registered, poke))) {
            return through(registered, poke.origin());
        }
        // Function graph, where it has no trampoline to write, leaves no sign of its registering.
        long graphCaller = naming.graphCaller();
        if (graphCaller != 0 && graphCaller != poke.before().target() && !joinerSavesRegisters(poke)) {
            return null;
        }
        List<TrampolineCode> candidates = trampolines.all().stream()
                .filter(known -> known.mechanism() == Mechanism.FTRACE || known.mechanism() == Mechanism.KPROBE)
                .filter(known -> atWork.test(known.address()) && couldJoin(known, poke))
                .limit(2)
                .toList();
        return candidates.size() == 1 ? through(candidates.getFirst(), null) : null;
    }

    private static boolean couldJoin(TrampolineCode trampoline, Poke poke) {
        TrampolineCode present = poke.before().trampoline();
        if (present != null && (present.isSame(trampoline) || (present.isBpf() && trampoline.isBpf()))) {
            return false;
        }
        return savesRegisters(trampoline) ? poke.after().route() == Route.SHARED_REGS : !joinerSavesRegisters(poke);
    }

    /** Whether it must, since the site now has them saved and no user is known to have wanted that. */
    private static boolean joinerSavesRegisters(Poke poke) {
        TrampolineCode present = poke.before().trampoline();
        return poke.after().route() == Route.SHARED_REGS && (present == null || !savesRegisters(present));
    }

    private static boolean savesRegisters(TrampolineCode trampoline) {
        TrampolineCode.Stub stub = trampoline.stub();
        return trampoline.isBpf()
                || (stub == null ? trampoline.mechanism() == Mechanism.KPROBE : stub.savesRegisters());
    }

    /** The user of a destination, with what has been learnt of its trampoline since the poke. */
    Description user(Destination destination, boolean joining) {
        Description then = Objects.requireNonNull(destination.user());
        TrampolineCode trampoline = destination.trampoline();
        if (trampoline == null) {
            return then;
        }
        TrampolineCode known = trampolines.bestKnown(trampoline);
        return !known.isBpf()
                ? describe(known)
                : joining ? bpf.firstProgram(known, then) : BpfMechanism.behind(known.address());
    }

    /** What a trampoline says of an anonymous user, if one is known to be its own. */
    Description registered(@Nullable TrampolineCode trampoline, Description anonymous) {
        return trampoline == null ? anonymous : describe(trampoline);
    }

    private Description describe(TrampolineCode trampoline) {
        if (!trampoline.equals(lastDescribed)) {
            TrampolineCode.Stub stub = trampoline.stub();
            Description user = switch (trampoline.mechanism()) {
                case KPROBE -> KprobeMechanism.ON_FTRACE;
                case LIVEPATCH -> LivepatchMechanism.SOME_PATCH;
                default -> PLAIN.with(trampoline.callback());
            };
            Identity identity = user.identity();
            // Kprobes move between two ops, and a patch's own ops can outlive it.
            if (trampoline.mechanism() == Mechanism.FTRACE) {
                identity = identity.with(Identity.Kind.TRAMPOLINE, trampoline.address());
                identity = stub == null
                        ? identity
                        : identity.with(Identity.Kind.OPS, stub.ops())
                                .with(Identity.Kind.REGISTERS, stub.savesRegisters());
            }
            lastDescribed = trampoline;
            lastDescription = user.with(identity).through(trampoline.address());
        }
        return lastDescription;
    }

    /** @param riders of kprobes, livepatches and BPF */
    void list(Reading reading, Origin origin, Map<Mechanism, ListedSites.Riders> riders, ListedSites listing) {
        HookTables tables = reading.tables();
        List<EnabledFunctions.Entry> functions = reading.functions();
        if (tables != null && !reading.ftraceIsOff()) {
            Map<Long, Long> direct = new HashMap<>();
            tables.direct().forEach(call -> direct.put(call.site(), call.target()));
            tables.ftrace().forEach(ops -> list(ops, direct, reading, origin, riders, listing));
        } else if (functions != null) {
            Set<Site.Key> taken = new HashSet<>();
            Set<Long> vouched = new HashSet<>();
            for (EnabledFunctions.Entry function : functions) {
                Site site = naming.callSite(function.function(), taken::contains);
                if (taken.add(site.key())) {
                    list(function, site, reading, origin, riders, listing);
                    vouched.add(function.trampoline());
                }
            }
            trampolines.forgetHearsay(vouched::contains);
        }
    }

    private void list(
            HookTables.Ops ops,
            Map<Long, Long> direct,
            Reading reading,
            Origin origin,
            Map<Mechanism, ListedSites.Riders> riders,
            ListedSites listing) {
        Description described = naming.describe(Mechanism.FTRACE, ops.probe(), reading.links());
        String callback = described.callback().name();
        // A placeholder, which is there only while a BPF trampoline is swapped.
        if ("ftrace_stub".equals(callback) && ops.subscribers().isEmpty()) {
            return;
        }
        if (trampolines.at(ops.trampoline()) != null) {
            trampolines.vouchedFor(ops.trampoline(), described.callback(), origin);
        }
        Identity traits = Identity.UNKNOWN
                .with(Identity.Kind.OPS, ops.probe().object())
                .with(Identity.Kind.TRAMPOLINE, ops.trampoline() == 0 ? null : ops.trampoline())
                .with(Identity.Kind.REGISTERS, ops.savesRegisters());
        UnaryOperator<Description> served =
                user -> user.with(user.identity().plus(traits)).through(ops.trampoline());
        Map<Long, List<Description>> subscribers = new HashMap<>();
        for (HookTables.Subscriber subscriber : ops.subscribers()) {
            Description user = served.apply(naming.describe(Mechanism.FTRACE, subscriber.probe(), reading.links()));
            Description behind = user.with(user.callback().behind(callback));
            subscriber
                    .sites()
                    .forEach(site -> subscribers
                            .computeIfAbsent(site, _ -> new ArrayList<>(1))
                            .add(behind));
        }
        Description itself = served.apply(described);
        Mechanism mechanism = Mechanism.ofCallback(callback);
        for (long address : ops.sites()) {
            Long target = "call_direct_funcs".equals(callback) ? direct.get(address) : null;
            ListedSites.Entry entry = join(listing, naming.site(Site.Kind.CALL, address), target, ops);
            if (target != null) {
                addDirect(entry, target, naming.resolve(target), itself, riders);
            } else if (mechanism != Mechanism.FTRACE) {
                addRiders(
                        entry,
                        mechanism == Mechanism.KPROBE ? KprobeMechanism.ON_FTRACE : LivepatchMechanism.SOME_PATCH,
                        ops.trampoline(),
                        riders);
            } else if (ops.subscribers().isEmpty()) {
                entry.attachments.add(itself);
            } else {
                entry.attachments.addAll(subscribers.getOrDefault(address, List.of(itself)));
            }
        }
    }

    /** A site calls its only ops' own code if that has any, and else the common caller. */
    private static ListedSites.Entry join(ListedSites listing, Site site, @Nullable Long direct, HookTables.Ops ops) {
        ListedSites.Entry entry = listing.at(site, Route.NONE);
        boolean alone = entry.route == Route.NONE && (direct != null || ops.trampoline() != 0);
        boolean registers = ops.savesRegisters()
                || entry.route == Route.SHARED_REGS
                || Stream.concat(entry.attachments.stream(), entry.groups.stream())
                        .anyMatch(FtraceMechanism::needsRegisters);
        entry.route =
                alone ? direct != null ? Route.DIRECT : Route.TRAMPOLINE : registers ? Route.SHARED_REGS : Route.SHARED;
        entry.target = !alone ? 0 : direct != null ? direct : ops.trampoline();
        return entry;
    }

    static boolean needsRegisters(Description user) {
        return Objects.equals(user.identity().get(Identity.Kind.REGISTERS), 1L);
    }

    /**
     * While {@code bpf_jit_kallsyms} is off, a BPF trampoline is a direct target with no name. One that was made during the
     * reading has none yet, and seems to lie in the program before it.
     */
    private void addDirect(
            ListedSites.Entry entry,
            long address,
            @Nullable Location target,
            Description ops,
            Map<Mechanism, ListedSites.Riders> riders) {
        String symbol = target == null ? null : target.symbol();
        if (target == null || Program.isSymbol(symbol) || TrampolineCode.isBpfName(symbol)) {
            addRiders(entry, BpfMechanism.behind(address), address, riders);
        } else {
            entry.attachments.add(ops.with(Callback.at(target)));
        }
    }

    private void addRiders(
            ListedSites.Entry entry, Description some, long trampoline, Map<Mechanism, ListedSites.Riders> riders) {
        List<Description> found =
                Objects.requireNonNull(riders.get(some.mechanism())).at(entry.site, trampolines.at(trampoline));
        found.forEach(rider -> entry.attachments.add(rider.through(trampoline)));
        if (found.isEmpty()) {
            entry.groups.add(some.through(trampoline));
        }
    }

    /** The list gives a count of ops. The direct flag, sysfs and the kprobe list each account for one, and the rest are plain. */
    private void list(
            EnabledFunctions.Entry function,
            Site site,
            Reading reading,
            Origin origin,
            Map<Mechanism, ListedSites.Riders> riders,
            ListedSites listing) {
        ListedSites.Entry entry = listing.at(site, function.savesRegisters() ? Route.SHARED_REGS : Route.SHARED);
        if (function.count() == 1 && function.graphCaller()) {
            entry.route = Route.TRAMPOLINE;
            entry.target = naming.graphCaller();
            entry.groups.add(graph(entry.target));
            return;
        }
        if (function.count() == 1 && !function.direct() && function.trampoline() != 0) {
            listAlone(function, entry, origin, riders);
            return;
        }
        int plain = function.count();
        if (function.direct()) {
            Location target = function.directTarget();
            TrampolineCode trampoline =
                    target == null || target.symbol() == null ? null : trampolines.bpfNamed(target.symbol());
            long address = trampoline == null ? 0 : trampoline.address();
            addDirect(entry, address, target, PLAIN, riders);
            if (--plain == 0) {
                entry.route = Route.DIRECT;
                entry.target = address;
            }
        }
        plain -= plain > 0 && function.changesIp() ? claim(entry, riders.get(Mechanism.LIVEPATCH)) : 0;
        plain -= plain > 0 && function.savesRegisters() ? claim(entry, riders.get(Mechanism.KPROBE)) : 0;
        boolean othersListed = reading.kprobes() != null && reading.inventory().livepatches() != null;
        entry.attachments.addAll(Collections.nCopies(plain, othersListed ? PLAIN : Description.SOME_OPS));
    }

    private static int claim(ListedSites.Entry entry, ListedSites.@Nullable Riders riders) {
        return entry.attachments.addAll(Objects.requireNonNull(riders).at(entry.site, null)) ? 1 : 0;
    }

    /** Subops are listed only at a site that function graph has to itself. */
    private void listAlone(
            EnabledFunctions.Entry function,
            ListedSites.Entry entry,
            Origin origin,
            Map<Mechanism, ListedSites.Riders> riders) {
        Description user =
                describe(trampolines.vouchedFor(function.trampoline(), Callback.at(function.callback()), origin));
        entry.route = Route.TRAMPOLINE;
        entry.target = function.trampoline();
        if (user.mechanism() != Mechanism.FTRACE) {
            addRiders(entry, user, function.trampoline(), riders);
        } else if (function.subops().isEmpty()) {
            entry.groups.add(user);
        } else {
            for (Location handler : function.subops()) {
                Identity identity = user.identity().with(Identity.Kind.HANDLER, Identity.hash(handler.symbol()));
                entry.attachments.add(user.with(identity)
                        .with(Callback.at(handler).behind(user.callback().name())));
            }
        }
    }
}
