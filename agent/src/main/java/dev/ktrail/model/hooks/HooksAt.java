package dev.ktrail.model.hooks;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.DatedGap;
import dev.ktrail.decode.Listener;
import dev.ktrail.decode.Moment;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.Feature;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.RunEnded;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.format.perf.PerfRecord;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Finds what was hooked at one wall-clock time, or at the recording's end, and what qualifies that answer. */
public final class HooksAt implements Listener {
    /** The time that stands for the recording's end. */
    public static final long END = Long.MAX_VALUE;

    private final Context context;
    private final long wallNs;
    private final HookModel model;
    private Supplier<HookState> state = () -> HookState.UNKNOWN;
    private List<Feature> features = List.of();
    private @Nullable Moment firstStart;
    private @Nullable Moment runStart;
    private @Nullable Moment lastEnd;
    private boolean endedCleanly;
    private boolean passed;

    /**
     * The state, and why it may be wrong or partial.
     *
     * @param gaps those at the time, and those since the kernel's lists were last read
     * @param missing the features that the recorder lacked
     */
    public record Answer(HookState state, List<DatedGap> gaps, List<Feature> missing) {}

    public HooksAt(Context context, long wallNs) {
        this.context = context;
        this.wallNs = wallNs;
        this.model = new HookModel(context, new HookObserver() {});
    }

    /** The part of the recording to read: a little beyond the time, where the lists may say who joined a site. */
    public TimeRange toRead(long lastWallNs) {
        long atNs = Math.min(wallNs, lastWallNs);
        return new TimeRange(atNs, wallNs >= lastWallNs ? Long.MAX_VALUE : atNs + 2 * HookChange.SETTLE_NS);
    }

    /** Valid once the recording has been read. */
    public Answer answer() {
        HookState found = state.get();
        List<Feature> missing = features.stream()
                .filter(feature -> Boolean.FALSE.equals(feature.available()))
                .toList();
        return new Answer(found, gaps(found), missing);
    }

    @Override
    public void runStarted(RunStarted run) {
        if (firstStart == null) {
            firstStart = context.now();
        }
        passed |= context.wallNs(run.monoNs()) > wallNs;
        model.runStarted(run);
        if (!passed) {
            runStart = context.now();
            endedCleanly = false;
        }
    }

    @Override
    public void record(PerfRecord record) {
        reach(context.nowNs());
        model.record(record);
    }

    @Override
    public void fact(Fact fact) {
        reach(context.nowNs());
        model.fact(fact);
        endedCleanly |= fact instanceof RunEnded;
    }

    @Override
    public void advance(long monoNs) {
        reach(monoNs);
        model.advance(monoNs);
    }

    @Override
    public void runFinished() {
        model.runFinished();
        if (!passed) {
            capture();
            lastEnd = context.now();
        }
    }

    private void reach(long monoNs) {
        // A checkpoint's old times are dated by the clock of their day, and all precede the time in question.
        if (!passed && !context.replaying() && context.wallNs(monoNs) > wallNs) {
            passed = true;
            model.advance(monoNs - (context.wallNs(monoNs) - wallNs));
            capture();
        }
    }

    private void capture() {
        state = model.capture();
        features = List.copyOf(context.features());
    }

    private List<DatedGap> gaps(HookState found) {
        long atNs = wallNs == END && lastEnd != null ? lastEnd.wallNs() : wallNs;
        Moment trusted = found.listsFunctions() ? found.listedAt() : runStart;
        long untilNs = atNs == END ? END : atNs + 1;
        TimeRange instant = new TimeRange(atNs, untilNs);
        TimeRange sinceListed = new TimeRange(trusted == null ? atNs : Math.min(atNs, trusted.wallNs()), untilNs);
        List<DatedGap> gaps = new ArrayList<>();
        for (DatedGap dated : context.gaps().overlapping(RecordStream.CHANGES, sinceListed)) {
            // A checkpoint or a new baseline makes up for what went before it.
            Gap.Reason reason = dated.gap().reason();
            boolean madeUpFor = reason == Gap.Reason.PRUNED || reason == Gap.Reason.NOT_RUNNING;
            if (dated.gap().probe() == null && (!madeUpFor || dated.overlaps(instant))) {
                gaps.add(dated);
            }
        }
        if (firstStart != null && atNs < firstStart.wallNs() && gaps.isEmpty()) {
            gaps.add(notRunning(null, firstStart));
        } else if (!passed && lastEnd != null && atNs - lastEnd.wallNs() > (endedCleanly ? 0 : HookChange.SETTLE_NS)) {
            gaps.add(notRunning(lastEnd, null));
        }
        return gaps;
    }

    private static DatedGap notRunning(@Nullable Moment from, @Nullable Moment to) {
        Long fromNs = from == null ? null : from.monoNs();
        Long toNs = to == null ? null : to.monoNs();
        return new DatedGap(new Gap(Gap.Reason.NOT_RUNNING, null, null, null, null, fromNs, toNs), from, to);
    }
}
