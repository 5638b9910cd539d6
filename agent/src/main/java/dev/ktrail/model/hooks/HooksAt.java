package dev.ktrail.model.hooks;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.DatedGap;
import dev.ktrail.decode.Moment;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.Feature;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.RunEnded;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.model.hooks.state.HookState;
import dev.ktrail.model.hooks.state.ModuleState;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Finds what was hooked at one wall-clock time, or at the recording's end, and what qualifies that answer. */
public final class HooksAt implements HookObserver {
    /** The time that stands for the recording's end. */
    public static final long END = Long.MAX_VALUE;

    /** A killed recorder lived until at most this long after its last mark. */
    private static final long MARK_INTERVAL_NS = 4_000_000_000L;

    private final Context context;
    private final long wallNs;
    private final KernelModel model;
    private HookState state = HookState.UNKNOWN;
    private List<Feature> features = List.of();
    private @Nullable Moment firstStart;
    private @Nullable RunStarted latestRun;
    private @Nullable Moment runStart;
    private @Nullable Moment lastEnd;
    private boolean endedCleanly;
    private boolean passed;

    /** The time in question on the present run's clock, from when the decoder passes it until the model has. */
    private long awaitedNs = Long.MAX_VALUE;

    /**
     * The state, and why it may be wrong or partial.
     *
     * @param gaps those at the time, and those since the kernel's lists were last read
     * @param missing the features that the recorder lacked
     * @param run the last to start by then
     */
    public record Answer(
            HookState state,
            List<DatedGap> gaps,
            List<Feature> missing,
            @Nullable RunStarted run) {
        /** Whether nothing can have come or gone unseen, as it can in a gap or once the lists are no longer read. */
        public boolean isCurrent() {
            return gaps.isEmpty() && !lacks(Feature.INVENTORY);
        }

        /** Null unless the kernel's list of them was readable. */
        public @Nullable List<ModuleState> modules() {
            return state.sources().at() == null || lacks(Feature.MODULE_LIST) ? null : state.modules();
        }

        public boolean lacks(String feature) {
            return missing.stream().anyMatch(one -> one.name().equals(feature));
        }
    }

    public HooksAt(KernelModel model, long wallNs) {
        this.context = model.context();
        this.wallNs = wallNs;
        this.model = model;
        model.observe(this);
    }

    /** The part of the recording to read: up to the reading that says whom the last pokes were about. */
    public TimeRange toRead(long lastWallNs) {
        long atNs = Math.min(wallNs, lastWallNs);
        return new TimeRange(atNs, wallNs >= lastWallNs ? Long.MAX_VALUE : atNs + KernelModel.MAX_DELAY_NS);
    }

    /** Valid once the recording has been read. */
    public Answer answer() {
        List<Feature> missing = features.stream()
                .filter(feature -> Boolean.FALSE.equals(feature.available()))
                .toList();
        return new Answer(state, gaps(), missing, latestRun);
    }

    @Override
    public void runStarted(RunStarted run) {
        if (firstStart == null) {
            firstStart = context.now();
        }
        passed |= context.wallNs(run.monoNs()) > wallNs;
        if (!passed) {
            latestRun = run;
            runStart = context.now();
            endedCleanly = false;
        }
    }

    @Override
    public void fact(Fact fact) {
        endedCleanly |= fact instanceof RunEnded;
    }

    @Override
    public void ahead(long monoNs) {
        // A checkpoint's old times are dated by the clock of their day, and all precede the time in question.
        if (!passed && !context.replaying() && context.wallNs(monoNs) > wallNs) {
            passed = true;
            awaitedNs = monoNs - (context.wallNs(monoNs) - wallNs);
            features = List.copyOf(context.features());
        }
    }

    @Override
    public void reach(long monoNs, boolean replaying) {
        if (monoNs > awaitedNs) {
            state = model.state(awaitedNs);
            awaitedNs = Long.MAX_VALUE;
        }
    }

    @Override
    public void runFinished() {
        reach(Long.MAX_VALUE, false);
        if (!passed) {
            state = model.state();
            features = List.copyOf(context.features());
            lastEnd = context.now();
        }
    }

    private List<DatedGap> gaps() {
        long atNs = wallNs == END && lastEnd != null ? lastEnd.wallNs() : wallNs;
        Moment trusted = state.listsFunctions() ? state.sources().at() : runStart;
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
        } else if (!passed && lastEnd != null && atNs - lastEnd.wallNs() > (endedCleanly ? 0 : MARK_INTERVAL_NS)) {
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
