package dev.ktrail.output.report;

import dev.ktrail.decode.Frames;
import dev.ktrail.decode.Moment;
import dev.ktrail.format.Units;
import dev.ktrail.model.hooks.state.HookChange;
import dev.ktrail.model.text.TextMismatch;
import dev.ktrail.model.timeline.Detail;
import dev.ktrail.model.timeline.TimelineEvent;
import dev.ktrail.output.TimeWriter;
import dev.ktrail.output.hooks.EventLine;
import dev.ktrail.output.hooks.Severity;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** The timeline's lines for a report, and what they add up to. */
final class ChangeRows {
    private static final int MAX_ROWS = 10_000;
    private static final int MAX_NAMED = 100;

    record Row(Moment at, EventLine line, boolean alarm, boolean duringGap) {}

    private final Latest<Row> rows = new Latest<>(MAX_ROWS);
    private final TimeWriter times = TimeWriter.local();
    private final boolean code;
    private final List<Row> firstUnexplained = new ArrayList<>();
    private long total;
    private long unexplained;
    private long madeDuringGaps;
    private long duringGaps;
    private long unreported;
    private long unclassified;

    /** @param code whether machine code may be shown, which holds addresses as operands */
    ChangeRows(boolean code) {
        this.code = code;
    }

    void add(TimelineEvent event) {
        if (event.supporting() || !event.hasLine() || event.detail() instanceof Detail.Missing) {
            return;
        }
        EventLine line = EventLine.of(event, times);
        if (event.detail() instanceof Detail.Mismatch found && !code) {
            line = new EventLine(line.sign(), line.kind(), withoutCode(found.mismatch()), line.notes(), line.alarms());
        }
        if (event.detail() instanceof Detail.HookChanged changed && !lastedAlike(changed.line())) {
            line.notes().removeIf(note -> note.startsWith("after "));
        }
        boolean duringGap = event.origin().duringGap();
        Row row = new Row(event.at(), line, Severity.of(line) != Severity.INFO, duringGap);
        rows.add(row, row.alarm() || duringGap);
        madeDuringGaps += duringGap ? 1 : 0;
        total++;
        count(event.detail(), row);
    }

    /** A line gives all of its attachments the first one's duration, and their own rows may have others. */
    private static boolean lastedAlike(List<HookChange> changes) {
        return changes.stream()
                        .map(HookChange::lifetimeNs)
                        .filter(Objects::nonNull)
                        .map(Units::formatDuration)
                        .distinct()
                        .count()
                <= 1;
    }

    private void count(Detail detail, Row row) {
        if (detail instanceof Detail.Switch flip && !flip.classified()) {
            unclassified += flip.pokes();
        } else if (detail instanceof Detail.Mismatch found) {
            TextMismatch.Cause cause = found.mismatch().cause();
            duringGaps += cause == TextMismatch.Cause.DURING_GAP ? 1 + found.others() : 0;
            unreported += cause == TextMismatch.Cause.UNREPORTED ? 1 + found.others() : 0;
            if (cause == TextMismatch.Cause.UNEXPLAINED && ++unexplained <= MAX_NAMED) {
                firstUnexplained.add(row);
            }
        }
    }

    private static String withoutCode(TextMismatch mismatch) {
        return Frames.describe(mismatch.location(), mismatch.address()) + ", "
                + Phrases.count(mismatch.changedBytes(), "byte") + ", "
                + mismatch.cause().label().replace('_', ' ');
    }

    /** Oldest first. */
    List<Row> rows() {
        return rows.sorted(row -> row.at().wallNs());
    }

    long dropped() {
        return rows.dropped();
    }

    long total() {
        return total;
    }

    long unexplained() {
        return unexplained;
    }

    List<Row> firstUnexplained() {
        return firstUnexplained;
    }

    /** Lines of every kind that come of comparing the two sides of a gap. */
    long madeDuringGaps() {
        return madeDuringGaps;
    }

    /** Differences in code that a gap could explain. */
    long duringGaps() {
        return duringGaps;
    }

    long unreported() {
        return unreported;
    }

    /** Pokes that the kernel reported, but of no kind that is known. */
    long unclassified() {
        return unclassified;
    }
}
