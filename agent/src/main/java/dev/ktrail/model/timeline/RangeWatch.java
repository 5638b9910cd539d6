package dev.ktrail.model.timeline;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.Moment;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.fact.ExpectedHooks;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.HostRules;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.model.hooks.HookObserver;
import dev.ktrail.model.hooks.KernelModel;
import dev.ktrail.model.hooks.state.HookState;
import org.jspecify.annotations.Nullable;

/**
 * Follows {@link Stretch}es to the end of a range and no further, though the recording is read beyond it. Wherever the
 * model's state may have changed with no news of it, that state is offered for a survey.
 */
public abstract class RangeWatch implements HookObserver {
    protected final KernelModel model;
    protected final TimeRange range;
    private RunStarted run = RunStarted.unknown(0);
    /** The end of the latest run, or of the range if that came first. */
    private @Nullable Moment lastSeen;

    private boolean hasBaseline;
    private boolean hasRules;
    private boolean replaying;
    private boolean passed;

    protected RangeWatch(KernelModel model, TimeRange range) {
        this.model = model;
        this.range = range;
    }

    /** Brings what is being followed in line with a state. */
    protected abstract void survey(HookState state, Moment at);

    /** Another run starts within the range. */
    protected abstract void restarted(Moment previousEnd, boolean sameBoot);

    /** The rules that have held so far within the range are about to give way. */
    protected void rulesEnd() {}

    /** Ends all that is being followed. */
    protected abstract void endAll(Moment at, Stretch.Ending ending);

    /** Whether the model is beyond the range, so that its news must be ignored. */
    protected final boolean passed() {
        return passed;
    }

    /** Whether the news is a checkpoint's repetition. */
    protected final boolean replaying() {
        return replaying;
    }

    protected final boolean hasBaseline() {
        return hasBaseline;
    }

    /** To be called once the recording has been read, with the state at the end of the range. */
    public final void finish(HookState end) {
        Moment at = lastSeen;
        if (at != null) {
            survey(end, at);
            endAll(at, Stretch.Ending.STANDS);
        }
    }

    @Override
    public final void runStarted(RunStarted next) {
        passed |= model.context().now().wallNs() >= range.untilNs();
        if (!passed) {
            hasBaseline = false;
            hasRules = false;
            if (lastSeen != null) {
                endRules(lastSeen);
                restarted(lastSeen, next.sameBoot(run));
            }
            run = next;
        }
    }

    @Override
    public final void reach(long monoNs, boolean replayed) {
        replaying = replayed;
        Context context = model.context();
        if (!passed && !replayed && monoNs >= run.monoNs() && context.wallNs(monoNs) >= range.untilNs()) {
            passed = true;
            lastSeen = context.moment(monoNs - (context.wallNs(monoNs) - range.untilNs()));
        }
    }

    @Override
    public final void baseline() {
        surveyNow();
        hasBaseline |= !passed;
    }

    /** New rules judge what is already there. */
    @Override
    public final void fact(Fact fact) {
        if (fact instanceof HostRules || fact instanceof ExpectedHooks) {
            Moment at = model.context().now();
            boolean replaces = hasRules && !model.context().replaying();
            hasRules = true;
            model.at(model.context().nowNs() + 1, () -> {
                if (replaces) {
                    endRules(at);
                }
                if (hasBaseline) {
                    surveyNow();
                }
            });
        }
    }

    @Override
    public final void runFinished() {
        if (!passed) {
            Moment end = model.context().now();
            lastSeen = end;
            survey(model.state(), end);
        }
    }

    private void endRules(Moment at) {
        if (!passed && at.wallNs() >= range.sinceNs()) {
            rulesEnd();
        }
    }

    private void surveyNow() {
        if (!passed) {
            survey(model.state(), model.context().moment(model.nowNs()));
        }
    }
}
