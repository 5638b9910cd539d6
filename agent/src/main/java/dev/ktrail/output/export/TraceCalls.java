package dev.ktrail.output.export;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.Event;
import dev.ktrail.decode.Location;
import dev.ktrail.decode.Sample;
import dev.ktrail.format.fact.EventDefinition;
import dev.ktrail.model.calls.Call;
import dev.ktrail.model.calls.SampleListener;
import dev.ktrail.output.JsonLine;
import dev.ktrail.output.OutputFormat;
import dev.ktrail.output.records.Values;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Probe hits on their threads' lanes: a paired call as a slice, any other hit as an instant. */
final class TraceCalls implements SampleListener.Hits {
    private final Context context;
    private final TraceEvents trace;
    private final TraceClock clock;
    private final Values values;

    TraceCalls(Context context, TraceEvents trace, TraceClock clock) {
        this.context = context;
        this.trace = trace;
        this.clock = clock;
        this.values = new Values(trace.out(), OutputFormat.JSON);
    }

    @Override
    public void hit(Sample sample, @Nullable Call ended) {
        Event event = sample.event();
        long timeNs = sample.record().timeNs();
        // An entry is heard of again, with its return or as unmatched.
        boolean opens = event != null
                && !event.isReturn()
                && event.definition().pairKey() != null
                && sample.hasRegister(Sample.REGISTER_SP);
        if (event == null || opens || !clock.overlaps(ended == null ? timeNs : ended.enteredNs(), timeNs)) {
            return;
        }
        TraceEvents.Lane lane = thread(sample.record().pid(), sample.record().tid());
        String name = nameOf(sample, event);
        JsonLine args = ended == null
                ? trace.instant("hit", name, lane, clock.of(timeNs))
                : trace.slice("call", name, lane, clock.of(ended.enteredNs()), clock.of(timeNs));
        if (ended != null) {
            values.arguments(ended);
        } else if (event.fields().isEmpty()) {
            values.arguments(sample, event);
        } else {
            values.fields(sample, event);
        }
        boolean any = ended != null
                ? !ended.entry().definition().arguments().isEmpty()
                : !event.fields().isEmpty() || !event.definition().arguments().isEmpty();
        trace.out().put(any ? "," : "");
        args.string(
                "ktrail.probe",
                (ended == null ? event : ended.entry()).definition().probe());
        if (event.isReturn()) {
            args.key("retval");
            values.returnValue(sample, event);
        }
        trace.end();
    }

    @Override
    public void unmatched(Call call) {
        if (clock.overlaps(call.enteredNs(), call.enteredNs())) {
            EventDefinition entry = call.entry().definition();
            String name = Objects.requireNonNullElse(entry.name(), entry.probe());
            JsonLine args = trace.instant("hit", name, thread(call.pid(), call.tid()), clock.of(call.enteredNs()));
            values.arguments(call);
            trace.out().put(entry.arguments().isEmpty() ? "" : ",");
            args.string("ktrail.probe", entry.probe()).bool("ktrail.returned", false);
            trace.end();
        }
    }

    private TraceEvents.Lane thread(int pid, int tid) {
        return trace.thread(pid, tid, context.processes().comm(tid));
    }

    private String nameOf(Sample sample, Event event) {
        EventDefinition definition = event.definition();
        String name = definition.name();
        if (name == null) {
            Location location = context.resolve(sample.record().pid(), sample.functionAddress());
            name = location == null ? null : location.name();
        }
        return name == null ? definition.probe() : name;
    }
}
