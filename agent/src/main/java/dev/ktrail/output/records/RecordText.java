package dev.ktrail.output.records;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.DatedGap;
import dev.ktrail.decode.Event;
import dev.ktrail.decode.Frames;
import dev.ktrail.decode.Moment;
import dev.ktrail.decode.PerEvent;
import dev.ktrail.decode.Sample;
import dev.ktrail.format.Units;
import dev.ktrail.format.fact.EventDefinition;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.format.perf.RecordType;
import dev.ktrail.model.calls.Call;
import dev.ktrail.output.GapOutput;
import dev.ktrail.output.Out;
import dev.ktrail.output.OutputFormat;
import dev.ktrail.output.TimeWriter;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** A record as a line: time, CPU, thread, type, and what it says. A stack follows, a frame a line. */
final class RecordText implements RecordPrinter.Syntax {
    private final Context context;
    private final Out out;
    private final Values values;
    private final ThreadLabels threads;
    private final RepeatedHits hits;
    private final TimeWriter times = TimeWriter.local();
    private final PerEvent<byte[]> titles = new PerEvent<>(RecordText::title);

    RecordText(Context context, Out out) {
        this.context = context;
        this.out = out;
        this.values = new Values(out, OutputFormat.TEXT);
        this.threads = new ThreadLabels(context, RecordText::thread);
        this.hits = new RepeatedHits(context, out, this::afterTime);
    }

    @Override
    public void hit(Sample sample, @Nullable Call ended) {
        beginHit(sample.record().timeNs());
        hits.hit(sample, ended);
    }

    @Override
    public void beginHit(long timeNs) {
        dated(context.moment(timeNs));
    }

    @Override
    public byte @Nullable [] repeatedText() {
        return hits.copied();
    }

    private void afterTime(Sample sample, @Nullable Call ended) {
        out.put(threads.of(sample.record()));
        Event event = sample.event();
        if (event == null) {
            out.put("sample of an unknown event at ");
            place(sample, sample.ip());
        } else {
            out.put(titles.get(event));
            details(sample, event, ended);
        }
        out.put('\n');
        if (sample.hasStack()) {
            stack(sample);
        }
    }

    @Override
    public void moduleEvent(Sample sample) {
        begin(sample.record());
        out.put(RecordType.MODULE_EVENT_LABEL);
        Event event = sample.event();
        if (event != null) {
            out.put(' ').name(String.valueOf(event.definition().function())).put(' ');
            values.fields(sample, event);
        }
        out.put('\n');
    }

    @Override
    public void sideBand(PerfRecord record) {
        begin(record);
        SideBandText.write(out.put(RecordType.label(record.type())).put(' '), record, context);
        out.put('\n');
    }

    @Override
    public void gap(DatedGap gap) {
        dated(context.now()).put(" gap: ").name(GapOutput.describe(gap, times)).put('\n');
    }

    private void begin(PerfRecord record) {
        dated(context.moment(record.timeNs())).put(threads.of(record));
    }

    private Out dated(Moment moment) {
        String step = times.offsetChange(moment);
        if (step != null) {
            out.line(step);
        }
        return times.write(out, moment);
    }

    private void details(Sample sample, Event event, @Nullable Call ended) {
        switch (event.definition().kind()) {
            case KPROBE, UPROBE, USDT -> {
                out.put('(');
                values.arguments(sample, event);
                out.put(')');
            }
            case KRETPROBE, URETPROBE -> returned(sample, event, ended);
            case TRACEPOINT -> values.fields(sample, event);
            case FTRACE -> {
                place(sample, sample.functionAddress());
                if (sample.hasCaller()) {
                    long address = Frames.callerAddress(context, sample);
                    out.put(" <- ").name(Frames.describe(Frames.returnSite(context, sample, address), address));
                }
            }
            case OTHER -> place(sample, sample.ip());
        }
    }

    private void returned(Sample sample, Event event, @Nullable Call ended) {
        if (ended != null) {
            out.put('(');
            values.arguments(ended);
            out.put(')');
        }
        out.put(' ').put('=').put(' ');
        values.returnValue(sample, event);
        if (ended != null) {
            out.put(' ').put(' ').put(Units.formatDuration(sample.record().timeNs() - ended.enteredNs()));
        }
    }

    private void place(Sample sample, long address) {
        out.name(Frames.describe(context.resolve(sample.record().pid(), address), address));
    }

    private void stack(Sample sample) {
        long[] stack = sample.stack();
        for (int i = 0; i < stack.length; i++) {
            out.put('\t')
                    .name(Frames.describe(Frames.frame(context, sample, stack, i), stack[i]))
                    .put('\n');
        }
    }

    /** What all of an event's lines start with, such as {@code kprobe vfs_mkdir+0x9}. */
    private static byte[] title(Event event) {
        EventDefinition definition = event.definition();
        String kind = definition.kind().name().toLowerCase(Locale.ROOT);
        String subject = definition.function() == null
                ? definition.probe()
                : definition.name() + (definition.offset() == 0 ? "" : "+0x" + Long.toHexString(definition.offset()));
        String title = switch (definition.kind()) {
            case FTRACE -> kind + " ";
            case OTHER -> definition.probe() + " ";
            case TRACEPOINT -> kind + " " + subject + (event.fields().isEmpty() ? "" : " ");
            default -> kind + " " + subject;
        };
        return Out.render(text -> text.name(title));
    }

    private static byte[] thread(ThreadLabels.Origin origin) {
        String cpu = origin.cpu() < 0 ? "???" : String.format(Locale.ROOT, "%03d", origin.cpu());
        String ids = origin.pid() == origin.tid() ? Integer.toString(origin.pid()) : origin.pid() + "/" + origin.tid();
        String comm = origin.comm() == null ? "?" : origin.comm();
        return Out.render(text -> text.put(" [" + cpu + "] ").name(comm).put("[" + ids + "]  "));
    }
}
