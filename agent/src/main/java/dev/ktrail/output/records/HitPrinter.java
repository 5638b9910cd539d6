package dev.ktrail.output.records;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.Listener;
import dev.ktrail.decode.Sample;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.model.calls.Call;
import dev.ktrail.model.calls.SampleListener;
import dev.ktrail.output.Out;
import dev.ktrail.output.OutputFormat;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Prints a recorder's probe hits as they come, as {@code decode} will, and counts those that its reader has no room for. */
public final class HitPrinter implements Listener {
    private static final long TELLING_INTERVAL_NS = 1_000_000_000;

    /** Whoever reads the output. */
    public interface Reader {
        /** Whether there is room for a hit of that time. It may wait a little. */
        boolean takes(long monoNs);

        /** So many more hits were not printed. */
        void missed(long hits);
    }

    private final Context context;
    private final Out out;
    private final Reader reader;
    private final boolean besideTimeline;
    private final RecordPrinter.Syntax syntax;
    private final SampleListener hits;
    private long missed;
    private long toldNs;

    /** @param besideTimeline whether another printer shows the gaps that affect changes too */
    public HitPrinter(Context context, OutputFormat format, Out out, Reader reader, boolean besideTimeline) {
        this.context = context;
        this.out = out;
        this.reader = reader;
        this.besideTimeline = besideTimeline;
        syntax = RecordPrinter.syntax(context, format, out);
        hits = new SampleListener(context, TimeRange.ALL, this::hit);
    }

    private void hit(Sample sample, @Nullable Call ended) {
        long timeNs = sample.record().timeNs();
        if (!reader.takes(timeNs)) {
            missed++;
            return;
        }
        if (timeNs - toldNs >= TELLING_INTERVAL_NS) {
            tellMissed(timeNs);
        }
        syntax.hit(sample, ended);
    }

    @Override
    public void record(PerfRecord record) {
        hits.record(record);
    }

    @Override
    public void fact(Fact fact) {
        hits.fact(fact);
        if (!(fact instanceof Gap gap) || !gap.affects(RecordStream.SAMPLES)) {
            return;
        }
        // The live decoder's own queue overflowed, which the store's has no part in.
        if (gap.reason() == Gap.Reason.HANDOFF_FULL && gap.stream() == RecordStream.SAMPLES) {
            missed += Objects.requireNonNullElse(gap.count(), 0L);
        } else if (!besideTimeline || gap.stream() != null || gap.probe() != null) {
            syntax.gap(context.dated(gap));
        }
    }

    @Override
    public void advance(long monoNs) {
        out.flush();
        if (missed > 0 && monoNs - toldNs >= TELLING_INTERVAL_NS && reader.takes(toldNs)) {
            tellMissed(monoNs);
        }
    }

    @Override
    public void runFinished() {
        hits.runFinished();
        out.flush();
        tellMissed(context.nowNs());
    }

    private void tellMissed(long nowNs) {
        if (missed > 0) {
            reader.missed(missed);
            missed = 0;
            toldNs = nowNs;
        }
    }
}
