package dev.ktrail.output.report;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.Listener;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.model.calls.HitRates;
import dev.ktrail.model.calls.HitStatistics;
import dev.ktrail.model.hooks.HooksAt;
import dev.ktrail.model.hooks.KernelModel;
import dev.ktrail.model.stacks.StackCollector;
import dev.ktrail.model.stacks.StackTree;
import dev.ktrail.model.timeline.HookLives;
import dev.ktrail.model.timeline.Timeline;
import dev.ktrail.model.timeline.TimelineEvent;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** All that one pass over a recording gathers for a report. Its size does not grow with the recording's. */
final class Findings {
    private static final int MAX_STACK_NODES = 200_000;

    final TimeRange range;
    final ReportScope coverage;
    final HookRows hooks = new HookRows();
    final ChangeRows changes;
    final HiddenNames hidden;
    final KernelCode code;
    final HitStatistics hits;
    final HitRates rates;
    final StackTree stacks = new StackTree(MAX_STACK_NODES);
    final StackCollector stackCollector;

    final KernelModel model;
    private final HooksAt hooksAtEnd;
    private final Listener listener;
    private HooksAt.@Nullable Answer end;

    Findings(Context context, TimeRange range, boolean addresses) {
        this.range = range;
        coverage = new ReportScope(context, range);
        changes = new ChangeRows(addresses);
        model = new KernelModel(context);
        hidden = new HiddenNames(range);
        model.observe(hidden);
        code = new KernelCode(context, model.text(), range.untilNs());
        hits = new HitStatistics(context);
        rates = new HitRates(context, range);
        stackCollector = new StackCollector(context, range, _ -> true, addresses, stacks);
        hooksAtEnd = new HooksAt(model, range.untilNs() == Long.MAX_VALUE ? HooksAt.END : range.untilNs() - 1);
        Consumer<TimelineEvent> events = changes::add;
        new HookLives(model, range, life -> hooks.add(life, coverage.started()));
        new Timeline(model, range, false, events.andThen(code::event));
        listener = Listener.all(coverage, code.beforeText(), model, code, hits.listener(range), rates, stackCollector);
    }

    Listener listener() {
        return listener;
    }

    /** What is hooked at the end of the range. Valid once the recording has been read. */
    HooksAt.Answer end() {
        if (end == null) {
            end = hooksAtEnd.answer();
        }
        return end;
    }

    /** Whether a hook is still there at the end of the range. */
    boolean stands(HookRows.Row row) {
        return row.run() == coverage.lastRun() && (!row.removed() || row.to().wallNs() >= range.untilNs());
    }

    boolean anyUnexplained() {
        return changes.unexplained() > 0 || code.unexplainedBytes().orElse(0) > 0;
    }
}
