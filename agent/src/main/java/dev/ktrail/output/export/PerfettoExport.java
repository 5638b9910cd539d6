package dev.ktrail.output.export;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.Listener;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.model.calls.SampleListener;
import dev.ktrail.model.hooks.KernelModel;
import dev.ktrail.model.hooks.state.Hook;
import dev.ktrail.model.timeline.Detail;
import dev.ktrail.model.timeline.HookLife;
import dev.ktrail.model.timeline.HookLives;
import dev.ktrail.model.timeline.Timeline;
import dev.ktrail.model.timeline.TimelineEvent;
import dev.ktrail.output.JsonLine;
import dev.ktrail.output.Out;
import dev.ktrail.output.TimeWriter;
import dev.ktrail.output.hooks.EventLine;
import dev.ktrail.output.hooks.HookJson;
import dev.ktrail.output.hooks.TimelineJson;

/** A range of a recording as Trace Event JSON, written as it is read. */
public final class PerfettoExport {
    private final Context context;
    private final TimeWriter times = TimeWriter.local();
    private final TraceEvents trace;
    private final TraceClock clock;
    private final KernelModel model;
    private final Listener listener;

    public PerfettoExport(Context context, TimeRange range, Out out) {
        this.context = context;
        this.trace = new TraceEvents(out);
        this.clock = new TraceClock(context, range);
        this.model = new KernelModel(context);
        new HookLives(model, range, this::hook);
        new Timeline(model, range, false, this::change);
        this.listener = Listener.all(
                clock,
                new TraceGaps(context, trace, clock),
                model,
                // A call that straddles an end of the range belongs in it, so TraceCalls picks for itself.
                new SampleListener(context, TimeRange.ALL, new TraceCalls(context, trace, clock)));
    }

    public KernelModel model() {
        return model;
    }

    public Listener listener() {
        return listener;
    }

    /** Completes the JSON, once the recording has been read. */
    public void finish() {
        RunStarted run = context.run();
        trace.finish(about -> about.string("host", run.host())
                .string("kernel", run.kernelRelease())
                .time("time_of_zero", clock.zero()));
    }

    /** A slice on a lane for its site and mechanism. A storm has a lane to itself. */
    private void hook(HookLife life) {
        Hook hook = life.first();
        String name = hook.mechanism().label()
                + (life.isStorm() ? " on " + life.hooks().size() + " functions" : " " + hook.place());
        TraceEvents.Lane lane = trace.lane(TraceEvents.Group.HOOKS, life.isStorm() ? new Object() : hook.key(), name);
        JsonLine args = trace.slice(
                "hook",
                name,
                lane,
                clock.clipped(life.from().monoNs()),
                clock.clipped(life.to().monoNs()));
        if (life.isStorm()) {
            args.string("mechanism", hook.mechanism().label())
                    .number("count", life.hooks().size())
                    .string("callback", hook.callback());
        } else {
            HookJson.fields(args, hook);
        }
        args.bool("removed", life.removed());
        trace.end();
    }

    /** An instant with the words of {@code timeline}, on a lane for its type. */
    private void change(TimelineEvent event) {
        if (event.detail() instanceof Detail.Missing) {
            return;
        }
        String type = event.detail().type();
        EventLine line = EventLine.of(
                event.showing(
                        change -> event.detail() instanceof Detail.HookChanged own && change.equals(own.change())),
                times);
        String name = line.sign() + " " + line.kind() + " " + line.subject();
        TraceEvents.Lane lane = trace.lane(TraceEvents.Group.CHANGES, type, type);
        TimelineJson.fields(
                trace.instant("change", name, lane, clock.of(event.at().monoNs()))
                        .string("type", type),
                event);
        trace.end();
    }
}
