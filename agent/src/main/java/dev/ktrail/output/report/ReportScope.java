package dev.ktrail.output.report;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.DatedGap;
import dev.ktrail.decode.Listener;
import dev.ktrail.decode.Moment;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.fact.ExpectedHooks;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.Feature;
import dev.ktrail.format.fact.HostRules;
import dev.ktrail.format.fact.RunStarted;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Which stretch of time a report is about, on which kernel, and what the recorder could not do there. */
final class ReportScope implements Listener {
    private static final int MAX_LACKING = 64;

    private final Context context;
    private final TimeRange range;
    private final Map<String, Feature> lacking = new TreeMap<>();
    private final Set<String> boots = new HashSet<>();
    private RunStarted run = RunStarted.unknown(0);
    private long firstNs = Long.MAX_VALUE;
    private long lastNs = Long.MIN_VALUE;
    private int runs;
    private boolean dated;
    private boolean passed;
    private HostRules rules = HostRules.NONE;

    ReportScope(Context context, TimeRange range) {
        this.context = context;
        this.range = range;
    }

    @Override
    public void runStarted(RunStarted next) {
        long startNs = context.now().wallNs();
        firstNs = Math.min(firstNs, startNs);
        lastNs = Math.max(lastNs, startNs);
        passed |= startNs >= range.untilNs();
        if (!passed) {
            run = next;
            rules = HostRules.NONE;
        }
    }

    @Override
    public void fact(Fact fact) {
        Fact current = fact instanceof ExpectedHooks old ? old.current() : fact;
        if (current instanceof HostRules expected && context.wallNs(context.nowNs()) < range.untilNs()) {
            rules = expected;
        }
    }

    @Override
    public void runFinished() {
        Moment end = context.now();
        lastNs = Math.max(lastNs, end.wallNs());
        dated |= end.dated();
        if (!passed && end.wallNs() >= range.sinceNs()) {
            runs++;
            boots.add(String.valueOf(run.bootId()));
            for (Feature feature : context.features()) {
                if (!Boolean.TRUE.equals(feature.available()) && lacking.size() < MAX_LACKING) {
                    lacking.put(feature.name(), feature);
                }
            }
        }
    }

    /** Whether the range misses the recording altogether. */
    boolean isEmpty() {
        return fromNs() > toNs() || fromNs() >= range.untilNs();
    }

    boolean startsLate() {
        return range.sinceNs() != Long.MIN_VALUE && range.sinceNs() < firstNs;
    }

    boolean endsEarly() {
        return range.untilNs() != Long.MAX_VALUE && range.untilNs() - 1 > lastNs;
    }

    long fromNs() {
        return Math.max(firstNs, range.sinceNs());
    }

    long toNs() {
        return Math.min(lastNs, range.untilNs());
    }

    /** Whether times are on the wall clock, and not since boot. */
    boolean dated() {
        return dated;
    }

    /** The last that starts before the range ends. */
    RunStarted run() {
        return run;
    }

    int runs() {
        return runs;
    }

    int boots() {
        return boots.size();
    }

    /** Those that the recorder had at the end. */
    HostRules rules() {
        return rules;
    }

    /** What was missing or unproven in any run of the range. */
    Collection<Feature> lacking() {
        return lacking.values();
    }

    List<DatedGap> gaps() {
        return context.gaps().all().stream().filter(gap -> gap.overlaps(range)).toList();
    }

    /** Whether a gap began before the range. */
    boolean cutsStart(DatedGap gap) {
        return range.sinceNs() != Long.MIN_VALUE
                && (gap.from() == null || gap.from().wallNs() < range.sinceNs());
    }

    /** Whether a gap outlasts the range. One that is open when the recording ends may not. */
    boolean cutsEnd(DatedGap gap) {
        return (gap.to() == null ? lastNs : gap.to().wallNs()) > range.untilNs();
    }

    /** Gaps beyond what the context keeps; they may lie outside the range. */
    long forgottenGaps() {
        return context.gaps().count() - context.gaps().all().size();
    }
}
