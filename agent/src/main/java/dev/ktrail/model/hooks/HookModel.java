package dev.ktrail.model.hooks;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.KernelSymbols;
import dev.ktrail.decode.Listener;
import dev.ktrail.decode.Moment;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.DynamicCode;
import dev.ktrail.format.fact.DynamicSymbols;
import dev.ktrail.format.fact.ExpectedHooks;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.HookInventory;
import dev.ktrail.format.fact.ModuleTable;
import dev.ktrail.format.fact.ModulesFound;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.format.perf.BpfEvent;
import dev.ktrail.format.perf.Ksymbol;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.format.perf.RecordType;
import dev.ktrail.format.perf.TextPoke;
import dev.ktrail.model.hooks.Instructions.Shape;
import dev.ktrail.model.text.KernelText;
import java.util.OptionalLong;
import java.util.function.Supplier;

/**
 * What is hooked at the decoder's present time. It hears the {@code changes} stream alone, and each run starts from its
 * own baseline, so a recorder and every later reader agree. It belongs to the decoding thread.
 */
public final class HookModel implements Listener {
    private final Context context;
    private final HookObserver observer;
    private final KernelText text;
    private final Kernel kernel;
    private Run run;
    private long version;

    /** What starts afresh with each run. */
    private static final class Run {
        final Parts parts;
        final PokeClassifier classifier;
        final SitePokes sitePokes;
        /** Where addresses are hidden, pokes cannot be matched with the lists; they then feed the timeline alone. */
        final SitePokes namelessPokes;

        final TrampolineChanges trampolines;
        final Lists lists;
        final Survey survey;
        boolean symbolsListed;

        Run(Context context, Kernel kernel, HookObserver observer) {
            parts = Parts.create(kernel, observer);
            classifier = new PokeClassifier(kernel, parts.trampolines(), parts.sites());
            sitePokes = new SitePokes(parts.sites(), parts.trampolines());
            namelessPokes = new SitePokes(Sites.uncounted(observer), parts.trampolines());
            trampolines = new TrampolineChanges(parts, sitePokes);
            lists = new Lists(context, parts, observer);
            survey = new Survey(parts, lists);
        }
    }

    public HookModel(Context context, HookObserver observer) {
        this.context = context;
        this.observer = observer;
        this.text = new KernelText(context, found -> {
            version++;
            observer.mismatches(found);
        });
        this.kernel = new Kernel(context, text);
        this.run = new Run(context, kernel, observer);
    }

    /**
     * The present state. The supplier describes it with what is known when it is called, so reading on for
     * {@link HookChange#SETTLE_NS} first gives the names and mechanisms that the timeline shows.
     */
    public Supplier<HookState> capture() {
        return run.survey.capture();
    }

    /** Grows whenever {@link #counts} may have changed. */
    public long version() {
        return version;
    }

    public HookCounts counts() {
        OptionalLong unexplained = text.unexplainedBytes();
        return run.survey.counts(unexplained.isPresent() ? unexplained.getAsLong() : null);
    }

    @Override
    public void runStarted(RunStarted started) {
        text.runStarted(started);
        run = new Run(context, kernel, observer);
    }

    @Override
    public void record(PerfRecord record) {
        if (context.stream() != RecordStream.CHANGES) {
            return;
        }
        reach(context.nowNs());
        version++;
        text.record(record);
        Actor thread = Actor.of(record.pid(), record.tid(), context.processes().identity(record.tid()));
        Origin origin = Origin.observed(context.moment(record.timeNs()), thread);
        switch (record.type()) {
            case RecordType.TEXT_POKE -> poke(TextPoke.of(record), thread, origin);
            case RecordType.KSYMBOL -> ksymbol(Ksymbol.of(record), thread, origin);
            case RecordType.BPF_EVENT -> run.parts.programs().event(BpfEvent.of(record), origin, thread);
            default -> moduleChanges(origin);
        }
    }

    @Override
    public void fact(Fact fact) {
        if (context.stream() != RecordStream.CHANGES) {
            return;
        }
        reach(context.nowNs());
        version++;
        text.fact(fact);
        if (fact instanceof HookInventory lists) {
            run.lists.add(lists);
        } else if (fact instanceof DynamicSymbols symbols) {
            run.trampolines.listed(symbols, listedNow(run.symbolsListed));
            run.symbolsListed = true;
        } else if (fact instanceof DynamicCode code) {
            run.trampolines.code(code, listedNow(true));
        } else if (fact instanceof ModuleTable || fact instanceof ModulesFound) {
            moduleChanges(listedNow(true));
            nameAgain();
        } else if (fact instanceof ExpectedHooks expected) {
            run.parts.sites().expect(expected.rules() == null ? null : new HookRules(expected.rules()));
        } else if (fact instanceof Gap gap && gap.affects(RecordStream.CHANGES)) {
            if (gap.reason() != Gap.Reason.NOT_RUNNING && gap.reason() != Gap.Reason.PRUNED) {
                run.lists.gap();
            }
        }
    }

    @Override
    public void advance(long monoNs) {
        reach(monoNs);
    }

    @Override
    public void runFinished() {
        while (run.lists.nextDueNs() != Long.MAX_VALUE) {
            reach(run.lists.nextDueNs());
        }
        text.runFinished();
    }

    private void reach(long monoNs) {
        for (long dueNs = run.lists.nextDueNs();
                dueNs <= monoNs && dueNs != Long.MAX_VALUE;
                dueNs = run.lists.nextDueNs()) {
            text.advance(dueNs);
            run.lists.runNext();
            version++;
        }
        text.advance(monoNs);
        observer.reach(monoNs, context.replaying());
    }

    private Origin listedNow(boolean later) {
        return Origin.listed(context.now(), later ? Evidence.INFERRED : Evidence.BASELINE);
    }

    private void poke(TextPoke poke, Actor thread, Origin origin) {
        PokeClassifier.Classified classified = run.classifier.classify(poke);
        Shape before = classified.before().shape();
        Shape after = classified.after().shape();
        observer.poke(new HookObserver.Poke(
                origin,
                classified.kind(),
                poke.address(),
                classified.location(),
                poke.oldBytes(),
                poke.newBytes(),
                classified.before().target(),
                classified.after().target(),
                before == Shape.NOP && after != Shape.NOP,
                before != Shape.NOP && after == Shape.NOP));
        if (classified.site()) {
            pokes(classified, run.lists.listsFunctions)
                    .callSite(poke.address(), classified, thread.tid(), origin, unseen());
            return;
        }
        switch (classified.kind()) {
            case KPROBE_INT3, KPROBE_OPTIMISED ->
                pokes(classified, run.lists.listsKprobes).breakpoint(poke.address(), classified, origin, unseen());
            case TRAMPOLINE_BODY -> run.trampolines.body(poke);
            case TRAMPOLINE_RETARGET ->
                run.trampolines.retarget(
                        poke.address(), classified.after().patch().target(), thread, origin);
            default -> {}
        }
    }

    private SitePokes pokes(PokeClassifier.Classified poke, boolean listed) {
        return poke.location() == null && listed && !kernel.hasAddresses() ? run.namelessPokes : run.sitePokes;
    }

    /** The origin of a hook that only a poke's old bytes tell of: older than the run, or else made within a gap. */
    private Origin unseen() {
        Moment start = context.moment(context.run().monoNs());
        return run.lists.missedRecords
                ? Origin.listed(context.now(), Evidence.INFERRED)
                : Origin.listed(start, Evidence.BASELINE);
    }

    private void ksymbol(Ksymbol symbol, Actor thread, Origin origin) {
        if (Trampolines.isTrampoline(symbol.name())) {
            run.trampolines.ksymbol(symbol, thread, origin);
        } else if (BpfPrograms.isProgram(symbol.name())) {
            run.parts.programs().announced(symbol.name(), thread.tid());
        }
        if (symbol.unregister() && BpfPrograms.isProgram(symbol.name())) {
            Site entry = run.parts.sites().entryOf(symbol.address());
            if (entry != null) {
                run.parts.sites().change(entry, SiteState.EMPTY, origin);
            }
        }
    }

    private void moduleChanges(Origin origin) {
        for (KernelSymbols.ModuleChange change : context.kernelSymbols().moduleChanges()) {
            if (change.loaded()) {
                run.parts.modules().loaded(change.name(), origin);
            } else {
                run.parts.modules().unloaded(change.name());
                // A module's hooks go with its text, mostly with no poke.
                for (Site site : run.parts.sites().all()) {
                    if (site.location != null && change.name().equals(site.location.module())) {
                        site.pokedNs = origin.at().monoNs();
                        run.parts.sites().change(site, SiteState.EMPTY, origin);
                    }
                }
            }
            observer.module(change.name(), change.loaded(), origin);
        }
    }

    private void nameAgain() {
        run.parts.trampolines().all().forEach(run.parts.trampolines()::name);
        for (Site site : run.parts.sites().all()) {
            if (site.hasAddress() && (site.location == null || site.location.symbol() == null)) {
                site.location = kernel.resolve(site.key);
            }
        }
    }
}
