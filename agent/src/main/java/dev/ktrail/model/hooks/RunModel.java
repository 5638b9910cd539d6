package dev.ktrail.model.hooks;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.KernelSymbols;
import dev.ktrail.decode.LoadedModule;
import dev.ktrail.decode.Moment;
import dev.ktrail.format.fact.CodeCheck;
import dev.ktrail.format.fact.DynamicCode;
import dev.ktrail.format.fact.DynamicSymbols;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.Feature;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.HookInventory;
import dev.ktrail.format.fact.HostRules;
import dev.ktrail.format.fact.ModuleFiles;
import dev.ktrail.format.fact.ModuleTable;
import dev.ktrail.format.fact.ModulesFound;
import dev.ktrail.format.fact.OwnKprobes;
import dev.ktrail.format.fact.ProcessesExited;
import dev.ktrail.format.fact.TextScan;
import dev.ktrail.format.perf.BpfEvent;
import dev.ktrail.format.perf.Ksymbol;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.format.perf.RecordType;
import dev.ktrail.format.perf.TextPoke;
import dev.ktrail.model.hooks.evidence.BpfProgram;
import dev.ktrail.model.hooks.evidence.KernelNames;
import dev.ktrail.model.hooks.evidence.ModuleLoads;
import dev.ktrail.model.hooks.evidence.Poke;
import dev.ktrail.model.hooks.evidence.PokeClassifier;
import dev.ktrail.model.hooks.evidence.ProgramLoads;
import dev.ktrail.model.hooks.evidence.Reading;
import dev.ktrail.model.hooks.evidence.Trampolines;
import dev.ktrail.model.hooks.mechanism.Occasion;
import dev.ktrail.model.hooks.mechanism.Reconciler;
import dev.ktrail.model.hooks.state.Actor;
import dev.ktrail.model.hooks.state.AttachmentTable;
import dev.ktrail.model.hooks.state.Evidence;
import dev.ktrail.model.hooks.state.Exits;
import dev.ktrail.model.hooks.state.FtraceState;
import dev.ktrail.model.hooks.state.Health;
import dev.ktrail.model.hooks.state.HookChange;
import dev.ktrail.model.hooks.state.HookCounts;
import dev.ktrail.model.hooks.state.HookState;
import dev.ktrail.model.hooks.state.Livepatch;
import dev.ktrail.model.hooks.state.Origin;
import dev.ktrail.model.hooks.state.Program;
import dev.ktrail.model.hooks.state.Site;
import dev.ktrail.model.hooks.state.SiteChange;
import dev.ktrail.model.hooks.state.SiteState;
import dev.ktrail.model.hooks.state.Sources;
import dev.ktrail.model.hooks.state.TrampolineCode;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Takes in the records and facts of one run: parses each, hands it to whoever keeps track, and puts the news on the agenda. */
final class RunModel implements Trampolines.Watcher {
    /** No reading takes this long, whatever a damaged one says. */
    private static final long MAX_READING_NS = 120_000_000_000L;

    private static final int MIN_EXITS_KEPT = 1024;

    private final Context context;
    private final KernelNames names;
    private final Agenda agenda;
    private final Exits exits;
    private final Trampolines trampolines;
    private final ProgramLoads programs = new ProgramLoads();
    private final ModuleLoads modules = new ModuleLoads();
    private final HiddenModules hidden;
    private final ModuleRoster roster;
    private final RequiredHooks required;
    private final Reconciler reconciler;
    private final PokeClassifier classifier;
    private final AttachmentTable table;
    private HostRules rules = HostRules.NONE;
    private Health health = Health.UNKNOWN;

    /** What the next reading will be. */
    private Occasion.Kind next = Occasion.Kind.BASELINE;

    private boolean modulesListed;
    private boolean comparesModules;
    private boolean symbolsListed;
    private long baselineNs = Long.MIN_VALUE;
    private long previousReadingNs;

    /** When the latest gap was noted, until a reading has begun after that. */
    private @Nullable Long gapNs;

    /** When the reading ended that followed it. */
    private long mendedNs = Long.MIN_VALUE;

    private int exitsKept = MIN_EXITS_KEPT;

    RunModel(Context context, KernelNames names, Agenda agenda) {
        this(
                context,
                names,
                agenda,
                new HiddenModules(agenda),
                new ModuleRoster(context, agenda),
                new RequiredHooks(agenda));
    }

    private RunModel(
            Context context,
            KernelNames names,
            Agenda agenda,
            HiddenModules hidden,
            ModuleRoster roster,
            RequiredHooks required) {
        this.hidden = hidden;
        this.roster = roster;
        this.required = required;
        this.context = context;
        this.names = names;
        this.agenda = agenda;
        exits = new Exits(context.run().isTracking());
        trampolines = new Trampolines(names, this);
        table = new AttachmentTable(exits, trampolines::bestKnown);
        reconciler = new Reconciler(context.run(), names, trampolines, programs, modules, exits, this::changed);
        classifier = new PokeClassifier(
                names,
                trampolines,
                address -> reconciler.isHooked(
                        Site.at(Site.Kind.CALL, address, null, true).key()));
    }

    AttachmentTable table() {
        return table;
    }

    HookState state(long nowNs) {
        return table.state(nowNs, roster.modules(), roster.unmetRules());
    }

    HookCounts counts(@Nullable Long unexplainedBytes) {
        HookCounts counts = table.counts(roster.unexpected(), unexplainedBytes, hidden.count());
        return unreadSinceGap() ? counts.afterGap() : counts;
    }

    Reconciler reconciler() {
        return reconciler;
    }

    /** Whether pokes were lost, and the table has not taken in a reading since. */
    private boolean unreadSinceGap() {
        return gapNs != null || (mendedNs != Long.MIN_VALUE && agenda.nowNs() <= mendedNs);
    }

    SavedModel save() {
        return SavedModel.of(
                reconciler.sites(),
                new SavedModel.Rest(
                        List.copyOf(trampolines.all()),
                        List.copyOf(new TreeSet<>(table.served())),
                        programs.all(),
                        modulesListed || comparesModules ? modules.all() : null,
                        exits.all(),
                        health,
                        reconciler.sources(),
                        previousReadingNs,
                        gapNs));
    }

    /** An empty model with the same rules, announcements and modules, which checkpoints repeat and a saved state leaves out. */
    RunModel successor() {
        RunModel successor = new RunModel(context, names, agenda, hidden, roster, required);
        successor.judgeBy(rules);
        reconciler.announcements().forEach(successor.reconciler::announced);
        return successor;
    }

    /** Takes up a state of this run or, unless {@code kind} is routine, the one that the run before ended with. */
    void resume(SavedModel saved, Occasion.Kind kind) {
        SavedModel.Rest rest = saved.rest();
        boolean sameRun = kind == Occasion.Kind.ROUTINE;
        List<ModuleLoads.Load> loaded = rest.modules();
        next = rest.sources().at() == null ? Occasion.Kind.BASELINE : kind;
        health = rest.health();
        previousReadingNs = rest.previousReadingNs();
        comparesModules = !sameRun && loaded != null;
        modulesListed = sameRun && loaded != null;
        symbolsListed = sameRun;
        gapNs = sameRun ? rest.gapNs() : null;
        rest.exits().forEach(exits::add);
        for (ModuleLoads.Load load : loaded == null ? List.<ModuleLoads.Load>of() : loaded) {
            modules.put(
                    kind == Occasion.Kind.RESTARTED
                            ? new ModuleLoads.Load(load.name(), null, load.address(), load.inode(), 0)
                            : load);
        }
        // While no recorder ran, another program may have come to lie where one of these did.
        for (ProgramLoads.Load load :
                kind == Occasion.Kind.RESTARTED ? List.<ProgramLoads.Load>of() : rest.programs()) {
            programs.put(
                    sameRun ? load : new ProgramLoads.Load(load.id(), load.symbol(), 0, load.origin(), load.notable()));
        }
        if (sameRun) {
            rest.trampolines().forEach(trampolines::put);
            rest.trampolines().forEach(table::set);
            table.served().addAll(rest.served());
        }
        List<SiteState> sites = saved.siteStates();
        reconciler.resume(sites, rest.sources());
        sites.forEach(table::set);
        table.listed(health, rest.sources());
        if (sameRun && next == Occasion.Kind.ROUTINE) {
            baseline(context.now(), context.nowNs());
        }
    }

    void record(PerfRecord record) {
        Actor thread =
                exits.actor(record.pid(), record.tid(), context.processes().identity(record.tid()));

        Origin origin = Origin.observed(context.moment(record.timeNs()), thread);
        switch (record.type()) {
            case RecordType.TEXT_POKE -> poke(classifier.classify(TextPoke.of(record), origin));
            case RecordType.KSYMBOL -> ksymbol(Ksymbol.of(record), origin, thread.tid());
            case RecordType.BPF_EVENT -> program(BpfEvent.of(record), origin, thread.tid());
            default -> context.kernelSymbols().moduleChanges().forEach(change -> module(change, origin));
        }
    }

    void fact(Fact fact) {
        switch (fact) {
            case HookInventory inventory -> read(inventory);
            case ModuleTable listing -> modules(listing);
            case ModulesFound _ -> trampolines.nameAgain();
            case DynamicSymbols symbols -> {
                trampolines.listed(symbols.listsBpf(), symbolsListed ? inferredNow() : Origin.baseline(context.now()));
                symbolsListed = true;
            }
            case DynamicCode code -> trampolines.code(code, inferredNow());
            case OwnKprobes own -> reconciler.announced(own);
            case ProcessesExited exited -> exited(exited.pids());
            case ModuleFiles files -> roster.filed(files);
            case Gap gap
            when TextScan.missesPokes(gap) -> {
                gapNs = context.nowNs();
                reconciler.lostSince(Objects.requireNonNullElse(gap.fromNs(), Long.MIN_VALUE));
            }
            case Feature list
            when list.name().equals(Feature.MODULE_LIST) ->
                hidden.listable(!Boolean.FALSE.equals(list.available()), context.nowNs());
            case Feature _, CodeCheck _ -> agenda.recountAt(context.nowNs());
            default -> {}
        }
    }

    /** The rules come a moment after the baseline, but also judge what it shows to have changed. */
    void expect(HostRules newRules) {
        boolean atStart = rules.equals(HostRules.NONE) && agenda.nowNs() <= baselineNs;
        Origin origin = Origin.baseline(context.now());
        agenda.at(atStart ? Long.MIN_VALUE : context.nowNs(), () -> {
            judgeBy(newRules);
            required.keepOnly(Objects.requireNonNullElse(newRules.hooks(), List.of()));
            required.check(table, origin, null);
        });
    }

    void judgeBy(HostRules newRules) {
        rules = newRules;
        table.expect(newRules.hooks());
        roster.expect(newRules.modules());
    }

    private void baseline(Moment at, long dueNs) {
        agenda.at(dueNs, () -> {
            agenda.tell(HookObserver::baseline);
            required.baseline(table, Origin.baseline(at));
        });
    }

    private void poke(Poke poke) {
        announce(
                poke.origin(),
                (observer, origin) -> observer.poke(classifier.reconsider(poke).from(origin)));
        trampolines.poke(poke);
        reconciler.poke(poke);
    }

    private void ksymbol(Ksymbol symbol, Origin origin, int tid) {
        if (TrampolineCode.isName(symbol.name())) {
            TrampolineCode older = trampolines.bpfNamed(symbol.name());
            trampolines.ksymbol(symbol, origin);
            TrampolineCode newer = trampolines.at(symbol.address());
            if (older != null && newer != null) {
                reconciler.swapped(older, newer);
            }
        } else if (Program.isSymbol(symbol.name())) {
            programs.announced(symbol, tid);
            if (symbol.unregister()) {
                reconciler.programGone(symbol.address(), origin);
            }
        }
    }

    private void program(BpfEvent event, Origin origin, int tid) {
        ProgramLoads.Load before = programs.get(event.programId());
        BpfProgram program = programs.event(event, origin, tid);
        if (event.kind() == BpfEvent.LOAD) {
            if (context.run().isTracking()) {
                reconciler.awaitReading(origin);
            }
            announce(
                    origin,
                    (observer, seen) -> observer.bpfProgram(program, true, programs.isNotable(program.id()), seen));
        } else if (event.kind() == BpfEvent.UNLOAD) {
            Actor loader = before == null ? null : before.origin().by();
            Origin ending = unloading(origin, loader);
            announce(
                    ending,
                    (observer, seen) -> observer.bpfProgram(program, false, before != null && before.notable(), seen));
        }
    }

    /**
     * The recorder holds a program for a moment when it looks at one, and the last reference may be dropped in a softirq,
     * on the time of any thread.
     */
    private Origin unloading(Origin origin, @Nullable Actor loader) {
        Actor thread = origin.thread();
        if (thread == null || thread.own() || thread.kernelThread()) {
            return origin.probablyBy(loader);
        }
        return thread.isProcess(loader) || !context.run().isTracking() ? origin : origin.probablyBy(null);
    }

    private void modules(ModuleTable listing) {
        roster.listed(listing);
        Origin origin = comparesModules ? Origin.inferred(context.now(), true) : inferredNow();
        for (KernelSymbols.ModuleChange change : comparesModules
                ? modules.differences(listing)
                : context.kernelSymbols().moduleChanges()) {
            // A saved state can know of a change whose record the decoder never saw.
            if (change.loaded() != modules.has(change.name())) {
                module(change, origin);
            }
        }
        modules.listed(listing, !modulesListed);
        listHidden(listing, modulesListed ? origin : Origin.baseline(context.now()));
        modulesListed = true;
        comparesModules = false;
        trampolines.nameAgain();
    }

    /** The decoder has left out any that was unloaded during the listing's read. */
    private void listHidden(ModuleTable listing, Origin origin) {
        Set<String> found = context.kernelSymbols().modules().stream()
                .filter(LoadedModule::hidden)
                .map(LoadedModule::name)
                .filter(name -> listing.modules().stream()
                        .anyMatch(module -> module.hidden() && module.name().equals(name)))
                .collect(Collectors.toSet());
        hidden.listed(found, origin);
    }

    private void module(KernelSymbols.ModuleChange change, Origin origin) {
        String name = change.name();
        if (change.loaded()) {
            modules.loaded(name, origin);
        } else {
            modules.unloaded(name);
            hidden.ended(name, origin);
            reconciler.codeGone(site -> name.equals(site.module()), origin);
            reconciler.ownerGone(name, origin);
        }
        announce(origin, roster.changed(change, origin.monoNs()));
    }

    private void read(HookInventory inventory) {
        long nowNs = context.nowNs();
        long dueNs = Math.clamp(inventory.read().toNs(), nowNs, nowNs + MAX_READING_NS);
        Reading reading = Reading.of(inventory, context.now(), names, programs, exits);
        Set<Long> kprobeSites = reading.kprobeSites();
        if (kprobeSites != null) {
            names.text().kprobesListed(kprobeSites, dueNs);
        }
        boolean first = next != Occasion.Kind.ROUTINE;
        // A baseline holds from the run's start, and what a later reading finds had happened by its end.
        Origin origin = Origin.inferred(context.moment(first ? nowNs : dueNs), first || gapNs != null);
        Health before = health;
        health = health.after(inventory);
        Objects.requireNonNullElse(inventory.otherPrograms(), List.<Long>of()).forEach(programs::markNotable);
        announceHealth(before, origin, reading.sources());
        reconciler.read(
                reading,
                new Occasion(
                        origin,
                        next,
                        reading.sources(),
                        reconciler.sources(),
                        previousReadingNs,
                        !first && health.switchedSince(before)),
                dueNs);
        if (first) {
            baselineNs = nowNs;
            baseline(context.now(), nowNs + 1);
        }
        next = Occasion.Kind.ROUTINE;
        previousReadingNs = inventory.read().fromNs();
        if (gapNs != null && gapNs <= previousReadingNs) {
            gapNs = null;
            mendedNs = dueNs;
            agenda.recountAt(dueNs + 1);
        }
    }

    private void announceHealth(Health before, Origin origin, Sources sources) {
        Health now = health;
        agenda.at(origin.monoNs(), () -> table.listed(now, sources));
        FtraceState ftrace = now.ftrace();
        if (ftrace != null && ftrace != before.ftrace() && next != Occasion.Kind.BASELINE) {
            announce(origin, (observer, seen) -> observer.ftrace(ftrace, seen));
        }
        for (Livepatch patch : now.patchesChangedSince(before)) {
            Actor loader = patch.state().enabled() ? modules.loader(patch.name()) : null;
            announce(origin.probablyBy(loader), (observer, seen) -> observer.livepatch(patch, seen));
        }
    }

    private void exited(List<Integer> pids) {
        pids.forEach(pid -> exits.add(new Exits.Exit(pid, context.nowNs())));
        if (exits.size() > 2 * exitsKept && agenda.isEmpty() && reconciler.dueNs() == Long.MAX_VALUE) {
            exits.retain(save().actors().map(Actor::pid).collect(Collectors.toSet()));
            exitsKept = Math.max(MIN_EXITS_KEPT, exits.size());
        }
    }

    private void changed(SiteChange step) {
        agenda.at(step.origin().monoNs(), () -> {
            HookChange change = table.apply(step);
            if (change != null) {
                agenda.tell(observer -> observer.hook(change));
            } else {
                agenda.tell(observer -> observer.revised(step));
            }
            required.check(table, change == null ? step.origin() : change.origin(), change);
        });
    }

    @Override
    public void created(TrampolineCode trampoline) {
        agenda.at(trampoline.origin().monoNs(), () -> table.set(trampoline));
        if (trampoline.origin().evidence() != Evidence.BASELINE) {
            announce(trampoline.origin(), (observer, seen) -> observer.trampoline(trampoline, true, seen));
        }
    }

    @Override
    public void freed(TrampolineCode trampoline, @Nullable Origin origin) {
        if (origin != null) {
            reconciler.freed(trampoline, origin);
        }
        // After the attachments that go with it.
        agenda.at((origin == null ? context.nowNs() : origin.monoNs()) + 1, () -> {
            if (origin != null) {
                Origin ending = table.seen(origin.ending(trampoline.origin().by()), origin.monoNs());
                agenda.tell(observer -> observer.trampoline(trampoline, false, ending));
            }
            table.remove(trampoline);
        });
    }

    @Override
    public void retargeted(TrampolineCode trampoline, @Nullable Origin origin) {
        agenda.at(context.nowNs(), () -> table.set(trampoline));
        if (origin != null) {
            reconciler.redirected(trampoline, origin);
        }
    }

    private void announce(Origin origin, BiConsumer<HookObserver, Origin> news) {
        agenda.at(origin.monoNs(), () -> {
            Origin seen = table.seen(origin, origin.monoNs());
            agenda.tell(observer -> news.accept(observer, seen));
        });
    }

    private Origin inferredNow() {
        return Origin.inferred(context.now(), gapNs != null);
    }
}
