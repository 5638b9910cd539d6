package dev.ktrail.output.export;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.Listener;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.output.GapOutput;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;

/** Gaps as slices. Slices on one lane must not overlap, so each kind of gap has its own. */
final class TraceGaps implements Listener {
    private final Context context;
    private final TraceEvents trace;
    private final TraceClock clock;
    private final Map<String, Gap> open = new LinkedHashMap<>();

    TraceGaps(Context context, TraceEvents trace, TraceClock clock) {
        this.context = context;
        this.trace = trace;
        this.clock = clock;
    }

    @Override
    public void fact(Fact fact) {
        if (fact instanceof Gap gap) {
            Long toNs = gap.toNs();
            if (toNs == null) {
                open.put(gap.identity(), gap);
            } else {
                open.remove(gap.identity());
                draw(gap, toNs);
            }
        }
    }

    @Override
    public void runFinished() {
        open.values().forEach(gap -> draw(gap, context.nowNs()));
        open.clear();
    }

    private void draw(Gap gap, long toNs) {
        long fromNs = Math.min(
                toNs, Objects.requireNonNullElse(gap.fromNs(), context.run().monoNs()));
        if (!clock.overlaps(fromNs, toNs)) {
            return;
        }
        String title = gap.reason().label()
                + (gap.stream() == null ? "" : ", " + gap.stream().label())
                + (gap.cpu() == null ? "" : ", cpu " + gap.cpu())
                + (gap.probe() == null ? "" : ", " + gap.probe());
        TraceEvents.Lane lane = trace.lane(TraceEvents.Group.GAPS, title, title);
        String name = "gap: " + gap.reason().label();
        GapOutput.fields(
                trace.slice("gap", name, lane, clock.clipped(fromNs), clock.clipped(toNs)), context.dated(gap));
        trace.end();
    }
}
