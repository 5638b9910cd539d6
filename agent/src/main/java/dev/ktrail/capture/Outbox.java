package dev.ktrail.capture;

import dev.ktrail.format.Batch;
import dev.ktrail.format.FactSink;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.RunEnded;
import dev.ktrail.linux.Clocks;
import java.util.Comparator;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/** Dates facts and marks on their way into the hand-off, so that no fact falls behind a mark. */
public final class Outbox implements FactSink {
    /** A read may be stuck behind a kernel lock. The model waits no longer than this for a reading either. */
    static final long MAX_HOLD_NS = 15_000_000_000L;

    private final Handoff handoff;
    private final PriorityQueue<OpenHold> holds = new PriorityQueue<>(Comparator.comparingLong(OpenHold::timeNs));
    private long markNs;
    private boolean limitsHolds;
    private Runnable onFact = () -> {};

    /** @param startNs the run's start, which nothing precedes */
    public Outbox(Handoff handoff, long startNs) {
        this.handoff = handoff;
        this.markNs = startNs;
    }

    @Override
    public synchronized void publish(RecordStream stream, Fact fact) {
        publish(stream, Clocks.monotonicNanos(), fact);
    }

    private synchronized void publish(RecordStream stream, long timeNs, Fact fact) {
        handoff.put(new Batch.Note(stream, Math.max(markNs, timeNs), false, fact));
        onFact.run();
    }

    synchronized void onFact(Runnable action) {
        onFact = action;
    }

    @Override
    public synchronized Hold hold() {
        return holdAt(Math.max(markNs, Clocks.monotonicNanos()), null);
    }

    /**
     * A hold at the earliest time that is still open, and so ahead of every record that no mark covers yet.
     *
     * @param ifLapsed takes the place of what the records waited for
     */
    public synchronized Hold holdAtLastMark(Fact ifLapsed) {
        return holdAt(markNs, ifLapsed);
    }

    /** From now on a hold lapses after a while. Until now it need not, since nothing can be decoded before the baseline. */
    public synchronized void limitHolds() {
        limitsHolds = true;
    }

    private Hold holdAt(long timeNs, @Nullable Fact ifLapsed) {
        OpenHold hold = new OpenHold(timeNs, ifLapsed);
        holds.add(hold);
        return hold;
    }

    Handoff handoff() {
        return handoff;
    }

    public synchronized long markNs() {
        return markNs;
    }

    /** Says that every ring is drained up to {@code drainedNs}. The mark stops at the oldest hold. */
    synchronized void mark(long drainedNs) {
        while (limitsHolds && !holds.isEmpty() && drainedNs - holds.element().timeNs > MAX_HOLD_NS) {
            OpenHold lapsed = holds.remove();
            if (lapsed.ifLapsed != null) {
                publish(RecordStream.CHANGES, lapsed.timeNs, lapsed.ifLapsed);
            }
        }
        OpenHold held = holds.peek();
        markNs = Math.max(markNs, held == null ? drainedNs : Math.min(held.timeNs, drainedNs));
        handoff.put(new Batch.Mark(markNs));
    }

    /** Ends the run with a last fact and a mark beyond everything. */
    public synchronized void end(String reason) {
        publish(RecordStream.CHANGES, new RunEnded(reason));
        holds.clear();
        mark(Clocks.monotonicNanos() + 1);
        handoff.finish();
    }

    private final class OpenHold implements Hold {
        private final long timeNs;
        private final @Nullable Fact ifLapsed;

        OpenHold(long timeNs, @Nullable Fact ifLapsed) {
            this.timeNs = timeNs;
            this.ifLapsed = ifLapsed;
        }

        @Override
        public long timeNs() {
            return timeNs;
        }

        @Override
        public void publish(RecordStream stream, Fact fact) {
            Outbox.this.publish(stream, timeNs, fact);
        }

        @Override
        public boolean lapsed() {
            return markNs() > timeNs;
        }

        @Override
        public void close() {
            synchronized (Outbox.this) {
                holds.remove(this);
            }
        }
    }
}
