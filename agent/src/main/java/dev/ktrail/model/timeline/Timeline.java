package dev.ktrail.model.timeline;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.DatedGap;
import dev.ktrail.decode.GapsInRange;
import dev.ktrail.decode.Moment;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.model.hooks.HookObserver;
import dev.ktrail.model.hooks.KernelModel;
import dev.ktrail.model.hooks.state.HookState;
import dev.ktrail.model.hooks.state.Origin;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Turns a model's changes into {@link TimelineEvent}s, in time order. An event is held back until its action is over,
 * usually 300 ms of record time. All but {@link #summary} belongs to the decoding thread.
 */
public final class Timeline implements HookObserver {
    /** With rules, a summary visits every hook; a storm would otherwise pay for that at every mark. */
    private static final long SUMMARY_NS = 200_000_000L;

    private final KernelModel model;
    private final Counters counters = new Counters();
    private final EventAssembler assembler;
    private final GapsInRange gaps;
    private final TimeRange range;
    private final Consumer<TimelineEvent> events;
    private @Nullable Consumer<HookState> onBaseline;
    private @Nullable Moment lastShown;
    private boolean hasBaseline;
    private long summarisedNs;
    private long summarisedVersion;
    private volatile @Nullable TimelineTotals summary;

    public Timeline(KernelModel model, Consumer<TimelineEvent> events) {
        this(model, TimeRange.ALL, false, events);
    }

    /**
     * @param range which events to hand on; read the recording over {@link #toRead} of it
     * @param raw whether each poke is an event too
     */
    public Timeline(KernelModel model, TimeRange range, boolean raw, Consumer<TimelineEvent> events) {
        this.model = model;
        this.range = range;
        this.events = events;
        this.assembler = new EventAssembler(model, counters, raw, this::show);
        this.gaps = new GapsInRange(model.context(), range, this::gap);
        model.observe(assembler);
        model.observe(this);
    }

    /** The range that must be read for the events within {@code range} to come out as they do without one. */
    public static TimeRange toRead(TimeRange range, boolean follow) {
        // Whoever follows would rather be done than have the full count of a storm that outlasts the range.
        long afterNs = 2 * OpenEvent.PATIENT_NS + (follow ? 0 : KernelModel.MAX_DELAY_NS + OpenEvent.MAX_NS);
        return new TimeRange(
                Math.max(range.sinceNs(), Long.MIN_VALUE + OpenEvent.PATIENT_NS) - OpenEvent.PATIENT_NS,
                Math.min(range.untilNs(), Long.MAX_VALUE - afterNs) + afterNs);
    }

    /** Tells {@code listener} what is hooked at the start of each run. */
    public Timeline onBaseline(Consumer<HookState> listener) {
        onBaseline = listener;
        return this;
    }

    /** As of the latest mark; null until the kernel's lists have first been read. Safe for any thread. */
    public @Nullable TimelineTotals summary() {
        return summary;
    }

    /** A gap is dated by its end, which may lie before or after the moment at which it is noted. */
    private void gap(DatedGap dated) {
        Gap gap = dated.gap();
        if (gap.affects(RecordStream.CHANGES) && gap.probe() == null) {
            Context context = model.context();
            String id =
                    context.run().bootId() + ":" + gap.identity() + ":" + (gap.toNs() == null ? "open" : gap.toNs());
            Moment at = dated.to() != null ? dated.to() : dated.from() != null ? dated.from() : context.now();
            model.at(
                    at.monoNs(),
                    () -> assembler.add(
                            new TimelineEvent(id, Origin.inferred(at, false), false, new Detail.Missing(dated))));
        }
    }

    /** A gap that is noted after later events have been shown takes the time of the last. */
    private void show(TimelineEvent event) {
        if (event.detail() instanceof Detail.Missing
                && lastShown != null
                && lastShown.monoNs() > event.at().monoNs()) {
            events.accept(new TimelineEvent(event.id(), event.origin().movedTo(lastShown), false, event.detail()));
        } else if (event.overlaps(range)) {
            lastShown = event.supporting() ? lastShown : event.at();
            events.accept(
                    event.showing(change -> range.contains(change.origin().at().wallNs())));
        }
    }

    @Override
    public void runStarted(RunStarted run) {
        gaps.runStarted(run);
        summarisedNs = run.monoNs() - SUMMARY_NS;
        hasBaseline = false;
        lastShown = null;
    }

    @Override
    public void record(PerfRecord record) {
        gaps.record(record);
    }

    @Override
    public void fact(Fact fact) {
        if (fact instanceof Gap) {
            gaps.fact(fact);
        } else {
            gaps.advance(model.context().nowNs());
        }
    }

    @Override
    public void advance(long monoNs) {
        gaps.advance(monoNs);
        if (model.version() != summarisedVersion && monoNs - summarisedNs >= SUMMARY_NS) {
            summarise(monoNs);
        }
    }

    @Override
    public void baseline() {
        hasBaseline = true;
        if (onBaseline != null) {
            onBaseline.accept(model.state());
        }
    }

    @Override
    public void ended() {
        summarise(model.context().nowNs());
    }

    @Override
    public void runFinished() {
        ended();
    }

    private void summarise(long monoNs) {
        if (hasBaseline) {
            summarisedNs = monoNs;
            summarisedVersion = model.version();
            summary = counters.summary(model.counts());
        }
    }
}
