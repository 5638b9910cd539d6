package dev.ktrail.output.report;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.DatedGap;
import dev.ktrail.decode.Listener;
import dev.ktrail.decode.Moment;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.fact.ExpectedHooks;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.HookInventory;
import dev.ktrail.format.fact.HostRules;
import dev.ktrail.format.fact.RunStarted;
import java.util.HashSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Which stretch of time a report is about, on which kernel and under which rules, and its gaps. */
final class ReportScope implements Listener {
    private final Context context;
    private final TimeRange range;
    private final Set<String> boots = new HashSet<>();
    private RunStarted run = RunStarted.unknown(0);
    private long firstNs = Long.MAX_VALUE;
    private long lastNs = Long.MIN_VALUE;
    private int runs;
    private boolean dated;
    private boolean passed;
    private HostRules rules = HostRules.NONE;
    private @Nullable HostRules previousRunsRules;
    private long rulesSinceNs = Long.MIN_VALUE;

    /** When the present run's first reading ended. Rules that come before that were there from its start. */
    private long firstReadingNs = Long.MAX_VALUE;

    private long runStartNs;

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
            runStartNs = startNs;
            rules = HostRules.NONE;
            firstReadingNs = Long.MAX_VALUE;
        }
    }

    @Override
    public void fact(Fact fact) {
        long nowNs = context.wallNs(context.nowNs());
        if (nowNs >= range.untilNs()) {
            return;
        }
        switch (fact) {
            case ExpectedHooks old -> expect(old.current(), nowNs);
            case HostRules next -> expect(next, nowNs);
            case HookInventory lists ->
                firstReadingNs =
                        Math.min(firstReadingNs, context.wallNs(lists.read().toNs()));
            default -> {}
        }
    }

    private void expect(HostRules next, long nowNs) {
        if (!next.equals(rules)) {
            if (nowNs > firstReadingNs && !context.replaying()) {
                rulesSinceNs = nowNs;
            } else {
                compareWithPreviousRun(next);
            }
            rules = next;
        }
    }

    private void compareWithPreviousRun(HostRules first) {
        if (previousRunsRules != null && !first.equals(previousRunsRules)) {
            rulesSinceNs = Math.max(rulesSinceNs, runStartNs);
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
        }
        // A run that starts without rules stores none.
        if (!passed && rules.equals(HostRules.NONE)) {
            compareWithPreviousRun(rules);
        }
        previousRunsRules = rules;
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

    /** When those took effect, if other rules or none held for a part of the range. */
    OptionalLong rulesSinceNs() {
        return rulesSinceNs > fromNs() ? OptionalLong.of(rulesSinceNs) : OptionalLong.empty();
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
