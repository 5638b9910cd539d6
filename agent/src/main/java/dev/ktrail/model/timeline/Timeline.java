package dev.ktrail.model.timeline;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.GapsInRange;
import dev.ktrail.decode.Listener;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.RunEnded;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.model.hooks.HookChange;
import dev.ktrail.model.hooks.HookModel;
import dev.ktrail.model.hooks.HookState;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Turns the {@code changes} stream into {@link TimelineEvent}s, in time order. An event is held back until its action
 * is over, usually 300 ms of record time. All but {@link #summary} belongs to the decoding thread.
 */
public final class Timeline implements Listener {
    /** With rules, a summary visits every hook; a storm would otherwise pay for that at every mark. */
    private static final long SUMMARY_NS = 200_000_000L;

    private final Context context;
    private final Counters counters = new Counters();
    private final Folder folder;
    private final HookModel model;
    private final GapsInRange gaps;
    private @Nullable Consumer<HookState> onBaseline;
    private boolean hasBaseline;
    private long summarisedNs;
    private long summarisedTotal;
    private long summarisedVersion;

    private volatile @Nullable Summary summary;

    public Timeline(Context context, Consumer<TimelineEvent> events) {
        this(context, TimeRange.ALL, false, events);
    }

    /**
     * @param range which events to hand on; read the recording over {@link #toRead} of it
     * @param raw whether each poke is an event too
     */
    public Timeline(Context context, TimeRange range, boolean raw, Consumer<TimelineEvent> events) {
        this.context = context;
        Consumer<TimelineEvent> inRange = event -> {
            if (event.overlaps(range)) {
                events.accept(event);
            }
        };
        this.folder = new Folder(context, counters, raw, inRange, this::baseline);
        this.model = new HookModel(context, folder);
        this.gaps = new GapsInRange(context, range, dated -> {
            if (dated.gap().affects(RecordStream.CHANGES) && dated.gap().probe() == null) {
                folder.gap(dated);
            }
        });
    }

    /** The range that must be read for the events within {@code range} to come out as they do without one. */
    public static TimeRange toRead(TimeRange range, boolean follow) {
        // Whoever follows would rather be done than have the full count of a storm that outlasts the range.
        long afterNs = 2 * HookChange.SETTLE_NS + (follow ? 0 : Open.MAX_NS);
        return new TimeRange(
                Math.max(range.sinceNs(), Long.MIN_VALUE + HookChange.SETTLE_NS) - HookChange.SETTLE_NS,
                Math.min(range.untilNs(), Long.MAX_VALUE - afterNs) + afterNs);
    }

    /** Tells {@code listener} what is hooked at the start of each run. */
    public Timeline onBaseline(Consumer<HookState> listener) {
        onBaseline = listener;
        return this;
    }

    /** As of the latest mark; null until the kernel's lists have first been read. Safe for any thread. */
    public @Nullable Summary summary() {
        return summary;
    }

    /** See {@link HookModel#capture}. */
    public Supplier<HookState> capture() {
        return model.capture();
    }

    @Override
    public void runStarted(RunStarted run) {
        model.runStarted(run);
        gaps.runStarted(run);
        summarisedNs = run.monoNs() - SUMMARY_NS;
        hasBaseline = false;
    }

    @Override
    public void record(PerfRecord record) {
        if (context.stream() == RecordStream.CHANGES) {
            gaps.record(record);
            model.record(record);
            folder.release();
        }
    }

    @Override
    public void fact(Fact fact) {
        if (context.stream() != RecordStream.CHANGES) {
            return;
        }
        if (!(fact instanceof Gap)) {
            gaps.advance(context.nowNs());
        }
        model.fact(fact);
        gaps.fact(fact);
        if (fact instanceof RunEnded) {
            // Whoever follows the recording hears of the run's finish only when the next one starts.
            runFinished();
        }
        folder.release();
    }

    @Override
    public void advance(long monoNs) {
        gaps.advance(monoNs);
        model.advance(monoNs);
        folder.release();
        boolean stale = model.version() != summarisedVersion || counters.total() != summarisedTotal;
        if (stale && monoNs - summarisedNs >= SUMMARY_NS) {
            summarise(monoNs);
        }
    }

    @Override
    public void runFinished() {
        model.runFinished();
        folder.finish();
        summarise(context.nowNs());
    }

    private void baseline() {
        hasBaseline = true;
        if (onBaseline != null) {
            onBaseline.accept(model.capture().get());
        }
    }

    private void summarise(long monoNs) {
        if (hasBaseline) {
            summarisedNs = monoNs;
            summarisedVersion = model.version();
            summarisedTotal = counters.total();
            summary = counters.summary(model.counts());
        }
    }
}
