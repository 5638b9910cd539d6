package dev.ktrail.output.report;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.LackedFeatures;
import dev.ktrail.decode.Listener;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.model.calls.HitRates;
import dev.ktrail.model.calls.HitStatistics;
import dev.ktrail.model.hooks.HooksAt;
import dev.ktrail.model.hooks.KernelModel;
import dev.ktrail.model.stacks.StackCollector;
import dev.ktrail.model.stacks.StackTree;
import dev.ktrail.model.timeline.AttachmentLives;
import dev.ktrail.model.timeline.Timeline;
import dev.ktrail.model.timeline.TimelineEvent;
import java.util.function.Consumer;

/** All that one pass over a recording gathers for a report. Its size does not grow with the recording's. */
final class Findings {
    private static final int MAX_STACK_NODES = 200_000;

    final TimeRange range;
    final ReportScope coverage;
    final LackedFeatures lacked;
    final PageClock clock;
    final HookRows hooks = new HookRows();
    final ChangeRows changes;
    final Alarms alarms;
    final HealthTimes health;
    final KernelCode code;
    final HitStatistics hits;
    final HitRates rates;
    final StackTree stacks = new StackTree(MAX_STACK_NODES);
    final StackCollector stackCollector;

    final KernelModel model;
    private final HooksAt hooksAtEnd;
    private final AttachmentLives lives;
    private final Listener listener;

    Findings(Context context, TimeRange range, boolean addresses) {
        this.range = range;
        coverage = new ReportScope(context, range);
        lacked = new LackedFeatures(context, range);
        clock = new PageClock(coverage);
        changes = new ChangeRows(addresses);
        model = new KernelModel(context);
        alarms = new Alarms(model, range);
        health = new HealthTimes(range);
        model.observe(health);
        code = new KernelCode(context, model.text(), range.untilNs());
        hits = new HitStatistics(context);
        rates = new HitRates(context, range);
        stackCollector = new StackCollector(context, range, _ -> true, addresses, stacks);
        hooksAtEnd = new HooksAt(model, range.untilNs() == Long.MAX_VALUE ? HooksAt.END : range.untilNs() - 1);
        Consumer<TimelineEvent> events = changes::add;
        lives = new AttachmentLives(model, range, hooks::add);
        new Timeline(model, range, false, events.andThen(code::event));
        listener = Listener.all(
                coverage, lacked, code.beforeText(), model, code, hits.listener(range), rates, stackCollector);
    }

    Listener listener() {
        return listener;
    }

    /** To be called once the recording has been read, and before anything is asked. */
    void finish() {
        lives.finish(end().state());
        alarms.finish(end().state());
    }

    /** What is hooked at the end of the range. */
    HooksAt.Answer end() {
        return hooksAtEnd.answer();
    }

    boolean anyUnexplained() {
        return changes.unexplained() > 0 || code.unexplainedBytes().orElse(0) > 0;
    }
}
