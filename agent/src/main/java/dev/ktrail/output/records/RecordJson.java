package dev.ktrail.output.records;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.DatedGap;
import dev.ktrail.decode.Event;
import dev.ktrail.decode.Frames;
import dev.ktrail.decode.Location;
import dev.ktrail.decode.PerEvent;
import dev.ktrail.decode.Sample;
import dev.ktrail.format.fact.EventDefinition;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.format.perf.RecordType;
import dev.ktrail.model.calls.Call;
import dev.ktrail.output.GapOutput;
import dev.ktrail.output.JsonLine;
import dev.ktrail.output.Out;
import dev.ktrail.output.OutputFormat;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A record as a JSON line. Samples come by the million, so their fixed parts are encoded ahead. */
final class RecordJson implements RecordPrinter.Syntax {
    private static final byte[] ARGS = ascii(",\"args\":{");
    private static final byte[] FIELDS = ascii("},\"fields\":{");
    private static final byte[] RETVAL = ascii("},\"retval\":");
    private static final byte[] NO_RETURN = ascii("},\"retval\":null,\"duration_ns\":null");
    private static final byte[] DURATION = ascii(",\"duration_ns\":");
    private static final byte[] NO_DURATION = ascii(",\"duration_ns\":null");
    private static final byte[] NO_CALLER = ascii(",\"caller\":null");
    private static final byte[] NO_STACK = ascii(",\"stack\":null");
    private static final byte[] SAMPLE = JsonLine.opening("sample");

    private final Context context;
    private final Out out;
    private final JsonLine json;
    private final Values values;
    private final ThreadLabels threads;
    private final RepeatedHits hits;
    private final PerEvent<byte[]> titles = new PerEvent<>(RecordJson::title);

    RecordJson(Context context, Out out) {
        this.context = context;
        this.out = out;
        this.json = new JsonLine(out);
        this.values = new Values(out, OutputFormat.JSON);
        this.threads = new ThreadLabels(context, RecordJson::thread);
        this.hits = new RepeatedHits(context, out, this::afterTime);
    }

    @Override
    public void hit(Sample sample, @Nullable Call ended) {
        beginHit(sample.record().timeNs());
        hits.hit(sample, ended);
    }

    @Override
    public void beginHit(long timeNs) {
        json.begin(SAMPLE).at(context.moment(timeNs));
    }

    @Override
    public byte @Nullable [] repeatedText() {
        return hits.copied();
    }

    private void afterTime(Sample sample, @Nullable Call ended) {
        out.put(threads.of(sample.record()));
        Event event = sample.event();
        if (event == null) {
            function(sample);
            List.of("probe", "args", "fields", "retval", "duration_ns", "caller", "stack")
                    .forEach(json::unknown);
        } else {
            out.put(titles.get(event));
            if (!hasFixedFunction(event)) {
                function(sample);
            }
            values(sample, event, ended);
            caller(sample);
            stack(sample);
        }
        json.end();
    }

    @Override
    public void moduleEvent(Sample sample) {
        origin(json.begin(RecordType.MODULE_EVENT_LABEL), sample.record());
        Event event = sample.event();
        if (event != null) {
            json.string("event", event.definition().function()).beginObject("fields");
            values.fields(sample, event);
            json.endObject();
        }
        json.end();
    }

    @Override
    public void sideBand(PerfRecord record) {
        origin(json.begin(RecordType.label(record.type())), record);
        SideBandJson.write(json, record, context);
        json.end();
    }

    @Override
    public void gap(DatedGap gap) {
        GapOutput.fields(json.begin("gap").at(context.now()), gap).end();
    }

    private void origin(JsonLine line, PerfRecord record) {
        line.at(context.moment(record.timeNs()));
        out.put(threads.of(record));
    }

    private void function(Sample sample) {
        long address = sample.functionAddress();
        Location location = context.resolve(sample.record().pid(), address);
        json.string("function", location == null ? null : location.symbol())
                .ifKnown("demangled", location == null ? null : location.demangled())
                .number("offset", location == null ? null : location.offset())
                .string("module", location == null ? null : location.module())
                .address("address", address);
    }

    private void values(Sample sample, Event event, @Nullable Call ended) {
        out.put(ARGS);
        if (ended != null) {
            values.arguments(ended);
        } else if (!event.isReturn()) {
            values.arguments(sample, event);
        }
        out.put(FIELDS);
        values.fields(sample, event);
        if (!event.isReturn()) {
            out.put(NO_RETURN);
            return;
        }
        out.put(RETVAL);
        values.returnValue(sample, event);
        if (ended == null) {
            out.put(NO_DURATION);
        } else {
            out.put(DURATION).decimal(sample.record().timeNs() - ended.enteredNs());
        }
    }

    private void caller(Sample sample) {
        if (!sample.hasCaller()) {
            out.put(NO_CALLER);
            return;
        }
        long address = Frames.callerAddress(context, sample);
        Location caller = Frames.returnSite(context, sample, address);
        json.string("caller", caller == null ? null : caller.symbol())
                .ifKnown("caller_demangled", caller == null ? null : caller.demangled())
                .address("caller_address", address);
    }

    private void stack(Sample sample) {
        if (!sample.hasStack()) {
            out.put(NO_STACK);
            return;
        }
        long[] stack = sample.stack();
        json.beginArray("stack");
        for (int i = 0; i < stack.length; i++) {
            json.beginObject(null).address("address", stack[i]);
            json.place(Frames.frame(context, sample, stack, i)).endObject();
        }
        json.endArray();
    }

    private static boolean hasFixedFunction(Event event) {
        EventDefinition.Kind kind = event.definition().kind();
        return kind != EventDefinition.Kind.FTRACE && kind != EventDefinition.Kind.OTHER;
    }

    private static byte[] title(Event event) {
        EventDefinition definition = event.definition();
        return JsonLine.members(members -> {
            members.string("probe", definition.probe());
            if (hasFixedFunction(event)) {
                members.string("function", definition.function())
                        .ifKnown("demangled", definition.demangled())
                        .number("offset", definition.offset())
                        .string("module", definition.object());
            }
        });
    }

    private static byte[] thread(ThreadLabels.Origin origin) {
        return JsonLine.members(members -> members.number("cpu", origin.cpu() < 0 ? null : origin.cpu())
                .number("pid", origin.pid())
                .number("tid", origin.tid())
                .string("comm", origin.comm()));
    }

    private static byte[] ascii(String text) {
        return text.getBytes(StandardCharsets.US_ASCII);
    }
}
