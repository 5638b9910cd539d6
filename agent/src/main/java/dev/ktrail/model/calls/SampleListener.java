package dev.ktrail.model.calls;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.Listener;
import dev.ktrail.decode.Sample;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.format.perf.RecordType;
import org.jspecify.annotations.Nullable;

/** Hands on the probe hits within a range that pass a filter, each return with the call that it ends. All hits are paired. */
public final class SampleListener implements Listener {

    /** Hears probe hits. The sample view moves on after the call. */
    public interface Hits {
        void hit(Sample sample, @Nullable Call ended);

        /** An entry within the range, by a thread that passes, whose return was missed, or had not come when the run ended. */
        default void unmatched(Call call) {}
    }

    private final Context context;
    private final TimeRange range;
    private final HitFilter filter;
    private final Hits hits;
    private final Sample sample = new Sample();
    private final CallPairer pairer;

    public SampleListener(Context context, TimeRange range, Hits hits) {
        this(context, range, HitFilter.all(context), hits);
    }

    public SampleListener(Context context, TimeRange range, HitFilter filter, Hits hits) {
        this.context = context;
        this.range = range;
        this.filter = filter;
        this.hits = hits;
        this.pairer = new CallPairer(call -> {
            if (call.wanted()) {
                hits.unmatched(call);
            }
        });
    }

    /** Whether this is a hit of a probe that the user asked for; the module tracepoints in {@code changes} are not. */
    public static boolean isHit(PerfRecord record, Context context) {
        return record.type() == RecordType.SAMPLE && context.stream() == RecordStream.SAMPLES;
    }

    @Override
    public void record(PerfRecord record) {
        if (isHit(record, context)) {
            sample.moveTo(record, context.events());
            boolean wanted = range.contains(context.wallNs(record.timeNs())) && filter.acceptsThread(record);
            Call ended = pairer.observe(sample, wanted);
            if (wanted && filter.acceptsProbe(sample)) {
                hits.hit(sample, ended);
            }
        }
    }

    @Override
    public void fact(Fact fact) {
        pairer.fact(fact);
    }

    @Override
    public void runFinished() {
        pairer.runFinished();
    }
}
