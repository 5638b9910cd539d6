package dev.ktrail.decode;

import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.format.perf.PerfRecord;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Picks the gaps that a streamed answer for a range must show, whenever they were noted. One that opened before the
 * range waits for the range's start, since it may yet close before that.
 */
public final class GapsInRange implements Listener {
    private final Context context;
    private final TimeRange range;
    private final Consumer<DatedGap> shown;
    private final Map<String, DatedGap> waiting = new LinkedHashMap<>();

    public GapsInRange(Context context, TimeRange range, Consumer<DatedGap> shown) {
        this.context = context;
        this.range = range;
        this.shown = shown;
    }

    @Override
    public void runStarted(RunStarted run) {
        waiting.clear();
    }

    @Override
    public void record(PerfRecord record) {
        showWaiting();
    }

    @Override
    public void advance(long monoNs) {
        showWaiting();
    }

    @Override
    public void fact(Fact fact) {
        if (!(fact instanceof Gap gap)) {
            return;
        }
        DatedGap dated = context.dated(gap);
        waiting.remove(gap.identity());
        showWaiting();
        if (!dated.overlaps(range)) {
            return;
        }
        if (gap.toNs() == null && !started()) {
            waiting.put(gap.identity(), dated);
        } else if (!context.replaying()) {
            shown.accept(dated);
        }
    }

    private void showWaiting() {
        if (!waiting.isEmpty() && started()) {
            waiting.values().forEach(shown);
            waiting.clear();
        }
    }

    private boolean started() {
        return !context.replaying() && context.wallNs(context.nowNs()) >= range.sinceNs();
    }
}
