package dev.ktrail.model.hooks;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.Listener;
import dev.ktrail.format.Blob;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.BlobCodec;
import dev.ktrail.format.fact.EarlierModel;
import dev.ktrail.format.fact.ExpectedHooks;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.HostRules;
import dev.ktrail.format.fact.ModelState;
import dev.ktrail.format.fact.RunEnded;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.model.hooks.evidence.KernelNames;
import dev.ktrail.model.hooks.mechanism.Occasion;
import dev.ktrail.model.hooks.mechanism.Reconciler;
import dev.ktrail.model.hooks.state.AttachmentTable;
import dev.ktrail.model.hooks.state.HookCounts;
import dev.ktrail.model.hooks.state.HookState;
import dev.ktrail.model.text.KernelText;
import java.util.OptionalLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What is attached to the kernel, and how that changes. One serves a whole pass over a recording, and all who observe it.
 *
 * <p>A poke says when and by whom, and the reading that follows says what. So the model's time lags the decoder's until
 * that reading is in, and each change is told once, complete. It hears the {@code changes} stream alone and goes by record
 * time alone, so a recorder and every later reader agree. It belongs to the decoding thread.
 */
public final class KernelModel implements Listener {
    /** How far the model's time lags at most, but for the time that one reading takes. */
    public static final long MAX_DELAY_NS = Reconciler.WAIT_NS + Reconciler.POKE_DELAY_NS;

    private final Context context;
    private final Agenda agenda = new Agenda();
    private final KernelText text;
    private final KernelNames names;
    private RunModel run;
    private RunStarted started;
    private @Nullable HostRules givenRules;

    /** The time of the latest record, fact or reading that was taken in. */
    private long heardNs = Long.MIN_VALUE;

    public KernelModel(Context context) {
        this.context = context;
        text = new KernelText(
                context, found -> agenda.at(heardNs, () -> agenda.tell(observer -> observer.mismatches(found))));
        names = new KernelNames(context, text);
        started = context.run();
        run = new RunModel(context, names, agenda);
    }

    public void observe(HookObserver observer) {
        agenda.observe(observer);
    }

    /** Judges by these rules, whichever the recording holds. To be called before the pass. */
    public void judgeBy(HostRules rules) {
        givenRules = rules;
    }

    public Context context() {
        return context;
    }

    /** The kernel's code, at the decoder's time. */
    public KernelText text() {
        return text;
    }

    /** What is attached at the model's time. */
    public AttachmentTable table() {
        return run.table();
    }

    /** The model's time. */
    public long nowNs() {
        return agenda.nowNs();
    }

    public HookState state() {
        return state(agenda.nowNs());
    }

    /** @param monoNs a time since the last change, which decides who has exited */
    HookState state(long monoNs) {
        return run.state(monoNs);
    }

    public HookCounts counts() {
        OptionalLong unexplained = text.unexplainedBytes();
        return run.counts(unexplained.isPresent() ? unexplained.getAsLong() : null);
    }

    /** Grows whenever {@link #counts} may have changed. */
    public long version() {
        return agenda.version();
    }

    /** Runs something among the changes, once the model's time has come to {@code monoNs}. */
    public void at(long monoNs, Runnable action) {
        agenda.at(monoNs, action);
    }

    /** Whether the model has caught up with the decoder, as it must have to be saved. */
    public boolean isSettled() {
        return agenda.isEmpty() && run.reconciler().dueNs() == Long.MAX_VALUE;
    }

    public SavedModel save() {
        return run.save();
    }

    @Override
    public void runStarted(RunStarted next) {
        // The first release handed nothing over, but whoever has read the run before can still compare.
        SavedModel earlier = !next.isTracking() && next.sameBoot(started) ? run.save() : null;
        started = next;
        heardNs = next.monoNs();
        agenda.startRun();
        text.runStarted(next);
        run = new RunModel(context, names, agenda);
        if (givenRules != null) {
            run.judgeBy(givenRules);
        }
        if (earlier != null) {
            run.resume(earlier, Occasion.Kind.RESTARTED);
        }
        agenda.tell(observer -> observer.runStarted(next));
    }

    @Override
    public void record(PerfRecord record) {
        if (context.stream() == RecordStream.CHANGES) {
            hear(observer -> observer.record(record));
            text.record(record);
            run.record(record);
        }
    }

    @Override
    public void fact(Fact fact) {
        if (context.stream() != RecordStream.CHANGES) {
            return;
        }
        hear(observer -> observer.fact(fact));
        text.fact(fact);
        if (fact instanceof EarlierModel earlier) {
            resume(earlier.state(), Occasion.Kind.RESUMED);
        } else if (fact instanceof ModelState state && context.replaying()) {
            resume(state.state(), Occasion.Kind.ROUTINE);
        } else if (fact instanceof RunEnded) {
            finish();
            agenda.tell(HookObserver::ended);
        } else if (fact instanceof HostRules rules) {
            expect(rules);
        } else if (fact instanceof ExpectedHooks rules) {
            expect(rules.current());
        } else {
            run.fact(fact);
        }
    }

    private void expect(HostRules recorded) {
        if (givenRules == null) {
            run.expect(recorded);
        }
    }

    @Override
    public void advance(long monoNs) {
        agenda.tell(observer -> observer.ahead(monoNs));
        reach(monoNs);
        agenda.tell(observer -> observer.advance(monoNs));
    }

    @Override
    public void runFinished() {
        finish();
        agenda.tell(HookObserver::runFinished);
    }

    private void finish() {
        settle();
        text.runFinished();
        agenda.advance(Long.MAX_VALUE, Long.MAX_VALUE);
        agenda.advance(context.nowNs(), Long.MAX_VALUE);
    }

    private void hear(Consumer<HookObserver> news) {
        long nowNs = context.nowNs();
        agenda.tell(observer -> observer.ahead(nowNs));
        reach(nowNs);
        heardNs = Math.max(heardNs, nowNs);
        agenda.heard(nowNs, context.replaying());
        agenda.tell(news);
    }

    private void resume(Blob state, Occasion.Kind kind) {
        SavedModel saved = BlobCodec.decode(state, SavedModel.class);
        if (saved != null) {
            settle();
            agenda.advance(context.nowNs(), Long.MAX_VALUE);
            run = run.successor();
            run.resume(saved, kind);
        }
    }

    private void settle() {
        while (run.reconciler().dueNs() != Long.MAX_VALUE) {
            run.reconciler().step();
        }
    }

    /** What falls due between two records is done at its own time, so that marks decide nothing. */
    private void reach(long monoNs) {
        Reconciler reconciler = run.reconciler();
        for (long dueNs = reconciler.dueNs(); dueNs <= monoNs && dueNs != Long.MAX_VALUE; dueNs = reconciler.dueNs()) {
            if (dueNs > heardNs) {
                text.advance(dueNs);
                heardNs = dueNs;
            }
            agenda.advance(heardNs, reconciler.horizonNs());
            reconciler.step();
        }
        text.advance(monoNs);
        agenda.advance(monoNs, reconciler.horizonNs());
    }
}
