package dev.ktrail.output.records;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.DatedGap;
import dev.ktrail.decode.Event;
import dev.ktrail.decode.GapsInRange;
import dev.ktrail.decode.Listener;
import dev.ktrail.decode.Repeats;
import dev.ktrail.decode.Sample;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.format.perf.RecordType;
import dev.ktrail.model.calls.Call;
import dev.ktrail.model.calls.HitFilter;
import dev.ktrail.model.calls.SampleListener;
import dev.ktrail.output.Out;
import dev.ktrail.output.OutputFormat;
import org.jspecify.annotations.Nullable;

/** Prints the records of a range that pass a filter, and all its gaps. */
public final class RecordPrinter implements Listener {

    /** One output format. */
    interface Syntax extends SampleListener.Hits {
        /** What followed the last hit's time, if that is known to do for the hit's repeats. */
        byte @Nullable [] repeatedText();

        /** Starts a hit's line, up to the end of its time. */
        void beginHit(long timeNs);

        /** A record that is no sample. */
        void sideBand(PerfRecord record);

        void moduleEvent(Sample sample);

        void gap(DatedGap gap);
    }

    private final Context context;
    private final TimeRange range;
    private final HitFilter filter;
    private final Out out;
    private final Syntax syntax;
    private final GapsInRange gaps;
    private final SampleListener hits;
    private final Sample moduleEvent = new Sample();

    /** What a repeat of the last record prints after its time; null if it must go the whole way. */
    private byte @Nullable [] repeatedText;

    public RecordPrinter(Context context, TimeRange range, OutputFormat format, Out out) {
        this(context, range, HitFilter.all(context), format, out);
    }

    public RecordPrinter(Context context, TimeRange range, HitFilter filter, OutputFormat format, Out out) {
        this.context = context;
        this.range = range;
        this.filter = filter;
        this.out = out;
        this.syntax = syntax(context, format, out);
        this.gaps = new GapsInRange(context, range, syntax::gap);
        this.hits = new SampleListener(context, range, filter, this::hit);
    }

    static Syntax syntax(Context context, OutputFormat format, Out out) {
        return format == OutputFormat.JSON ? new RecordJson(context, out) : new RecordText(context, out);
    }

    /** Prints each hit that it is given as {@code decode --format json} does. */
    public static SampleListener.Hits sampleJson(Context context, Out out) {
        return new RecordJson(context, out);
    }

    @Override
    public void runStarted(RunStarted run) {
        gaps.runStarted(run);
    }

    @Override
    public void record(PerfRecord record) {
        repeatedText = null;
        gaps.record(record);
        if (SampleListener.isHit(record, context)) {
            hits.record(record);
        } else if (!context.replaying()
                && range.contains(context.wallNs(record.timeNs()))
                && filter.acceptsOther(record)) {
            other(record);
        }
    }

    private void hit(Sample sample, @Nullable Call ended) {
        syntax.hit(sample, ended);
        Event event = sample.event();
        // The pairing of calls must hear every entry and return.
        repeatedText = event == null || event.definition().pairKey() == null ? syntax.repeatedText() : null;
    }

    @Override
    public void repeats(Repeats repeats) {
        byte[] text = repeatedText;
        while (text != null && repeats.next()) {
            long timeNs = repeats.timeNs();
            if (range.contains(context.wallNs(timeNs))) {
                syntax.beginHit(timeNs);
                out.put(text);
            }
        }
    }

    @Override
    public void fact(Fact fact) {
        gaps.fact(fact);
        hits.fact(fact);
    }

    @Override
    public void advance(long monoNs) {
        gaps.advance(monoNs);
    }

    @Override
    public void runFinished() {
        hits.runFinished();
    }

    private void other(PerfRecord record) {
        if (record.type() == RecordType.SAMPLE) {
            moduleEvent.moveTo(record, context.events());
            syntax.moduleEvent(moduleEvent);
        } else {
            syntax.sideBand(record);
        }
    }
}
