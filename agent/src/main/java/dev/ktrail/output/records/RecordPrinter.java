package dev.ktrail.output.records;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.DatedGap;
import dev.ktrail.decode.GapsInRange;
import dev.ktrail.decode.Listener;
import dev.ktrail.decode.Sample;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.format.perf.RecordType;
import dev.ktrail.model.calls.HitFilter;
import dev.ktrail.model.calls.SampleListener;
import dev.ktrail.output.Out;
import dev.ktrail.output.OutputFormat;

/** Prints the records of a range that pass a filter, and all its gaps. */
public final class RecordPrinter implements Listener {

    /** One output format. */
    interface Syntax extends SampleListener.Hits {
        /** A record that is no sample. */
        void sideBand(PerfRecord record);

        void moduleEvent(Sample sample);

        void gap(DatedGap gap);
    }

    private final Context context;
    private final TimeRange range;
    private final HitFilter filter;
    private final Syntax syntax;
    private final GapsInRange gaps;
    private final SampleListener hits;
    private final Sample moduleEvent = new Sample();

    public RecordPrinter(Context context, TimeRange range, OutputFormat format, Out out) {
        this(context, range, HitFilter.all(context), format, out);
    }

    public RecordPrinter(Context context, TimeRange range, HitFilter filter, OutputFormat format, Out out) {
        this.context = context;
        this.range = range;
        this.filter = filter;
        this.syntax = syntax(context, format, out);
        this.gaps = new GapsInRange(context, range, syntax::gap);
        this.hits = new SampleListener(context, range, filter, syntax);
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
        gaps.record(record);
        if (SampleListener.isHit(record, context)) {
            hits.record(record);
        } else if (!context.replaying()
                && range.contains(context.wallNs(record.timeNs()))
                && filter.acceptsOther(record)) {
            other(record);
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
