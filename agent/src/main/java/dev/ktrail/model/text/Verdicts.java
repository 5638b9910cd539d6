package dev.ktrail.model.text;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.Moment;
import dev.ktrail.format.fact.Gap;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/**
 * Settles each mismatch's cause and tells of it. A loss is noticed some time after it began, so an alarm waits a
 * little, by record time, for a gap that would explain it.
 */
final class Verdicts {
    static final long GRACE_NS = 2_000_000_000;

    private final Context context;
    private final Consumer<List<TextMismatch>> settled;
    private final ArrayDeque<Waiting> waiting = new ArrayDeque<>();

    private static final class Waiting {
        private final List<TextMismatch> mismatches;
        private final long lastAgreedNs;
        private final Moment due;
        private TextMismatch.Cause cause = TextMismatch.Cause.UNEXPLAINED;

        private Waiting(List<TextMismatch> mismatches, long lastAgreedNs, Moment due) {
            this.mismatches = mismatches;
            this.lastAgreedNs = lastAgreedNs;
            this.due = due;
        }
    }

    Verdicts(Context context, Consumer<List<TextMismatch>> settled) {
        this.context = context;
        this.settled = settled;
    }

    /** @param lastAgreedNs when the kernel and the model were last known to agree */
    void found(List<TextMismatch> mismatches, long lastAgreedNs) {
        List<TextMismatch> explained = new ArrayList<>();
        List<TextMismatch> alarms = new ArrayList<>();
        for (TextMismatch mismatch : mismatches) {
            (mismatch.cause() == TextMismatch.Cause.UNEXPLAINED ? alarms : explained).add(mismatch);
        }
        if (!explained.isEmpty()) {
            settled.accept(explained);
        }
        if (!alarms.isEmpty()) {
            waiting.add(new Waiting(alarms, lastAgreedNs, context.moment(context.nowNs() + GRACE_NS)));
        }
    }

    void gap(Gap gap) {
        Long fromNs = gap.fromNs();
        Long toNs = gap.toNs();
        for (Waiting alarm : waiting) {
            if ((fromNs == null || fromNs <= alarm.due.monoNs() - GRACE_NS)
                    && (toNs == null || toNs > alarm.lastAgreedNs)) {
                alarm.cause = TextMismatch.Cause.DURING_GAP;
            }
        }
    }

    /** Tells of those that are due, ahead of anything that happens at {@code timeNs}. */
    void reach(long timeNs) {
        while (!waiting.isEmpty() && waiting.element().due.monoNs() <= timeNs) {
            Waiting alarm = waiting.remove();
            settled.accept(alarm.mismatches.stream()
                    .map(mismatch -> mismatch.settled(alarm.due, alarm.cause))
                    .toList());
        }
    }
}
