package dev.ktrail.cli.record;

import dev.ktrail.daemon.Status;
import dev.ktrail.model.hooks.HookObserver;
import dev.ktrail.model.hooks.KernelModel;
import dev.ktrail.model.timeline.Timeline;
import dev.ktrail.model.timeline.TimelineEvent;
import dev.ktrail.model.timeline.TimelineTotals;
import dev.ktrail.output.Out;
import dev.ktrail.output.hooks.StartSummary;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The recorder's one timeline, which serves both its output and its metrics. The decoder's thread drives it. */
final class LiveTimeline {
    private volatile @Nullable Timeline timeline;

    /** Prints what {@code ktrail timeline} will; the summary of the start goes to stderr, to keep that so. */
    void print(KernelModel model, Out out, Consumer<TimelineEvent> printer, RecordConsole console) {
        timeline = new Timeline(model, printer).onBaseline(state -> StartSummary.tell(state, console::say));
        model.observe(new HookObserver() {
            @Override
            public void advance(long monoNs) {
                out.flush();
            }

            @Override
            public void runFinished() {
                out.flush();
            }
        });
    }

    void count(KernelModel model) {
        timeline = new Timeline(model, _ -> {});
    }

    /** With no gauge that is stale. Any thread may ask. */
    @Nullable
    TimelineTotals summary(Status status) {
        Timeline current = timeline;
        TimelineTotals latest = current == null ? null : current.summary();
        return latest == null || status.modelIsCurrent() ? latest : latest.withoutState();
    }
}
