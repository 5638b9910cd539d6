package dev.ktrail.journal.read;

import dev.ktrail.format.Batch;
import dev.ktrail.format.DamagedException;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.EventDefinition;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.journal.frame.Frame;
import dev.ktrail.journal.segment.Segment;
import dev.ktrail.journal.segment.SegmentReader;
import java.util.EnumMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Decides, frame by frame, what of one stream a reader gets: its mark, the gaps, and how much of each checkpoint. */
final class StreamState {
    private final RecordStream stream;
    private final Window window;
    private final Delivery delivery;
    private final long runStartNs;
    /** Gaps whose end the next mark will tell. */
    private final Map<Gap.Reason, Gap> open = new EnumMap<>(Gap.Reason.class);

    private long markNs = Long.MIN_VALUE;
    private long latestRecordNs = Long.MIN_VALUE;
    /** Whether the reader lacks something since {@link #markNs}, which the next checkpoint may make up for. */
    private boolean behind = true;

    private boolean inCheckpoint;
    private boolean timesCalls;

    StreamState(RecordStream stream, Window window, Delivery delivery, long runStartNs) {
        this.stream = stream;
        this.window = window;
        this.delivery = delivery;
        this.runStartNs = runStartNs;
    }

    /** No later batch of this stream is ordered before it. */
    long markNs() {
        return markNs;
    }

    void startSegment(boolean resumed) {
        inCheckpoint = true;
        behind |= resumed;
    }

    void accept(Segment segment, Frame frame) {
        boolean repeated = inCheckpoint && frame.has(Frame.CHECKPOINT);
        if (repeated && !behind) {
            return;
        }
        try {
            switch (frame.kind()) {
                case Frame.MARK -> mark(frame);
                case Frame.FACTS -> facts(segment, frame, repeated ? markNs : Long.MIN_VALUE);
                case Frame.RECORDS -> records(segment, frame, repeated);
                default -> {}
            }
        } catch (DamagedException e) {
            fault(segment, new SegmentReader.Fault(String.valueOf(e.getMessage()), 1, repeated));
        }
    }

    void fault(Segment segment, SegmentReader.Fault fault) {
        delivery.report(segment.queueFile(), fault.problem(), fault.frames());
        if (fault.frames() > 0 && (behind || !fault.inCheckpoint())) {
            lose(Gap.Reason.DAMAGED);
        }
    }

    /** Opens a gap at the last mark. */
    void lose(Gap.Reason reason) {
        lose(reason, Math.max(markNs, runStartNs));
    }

    /** Opens a gap; a null start lies before the run. */
    void lose(Gap.Reason reason, @Nullable Long fromNs) {
        open.putIfAbsent(reason, new Gap(reason, stream, null, null, null, fromNs, null));
        behind = true;
    }

    /** Closes the open gaps. */
    void regain(long toNs) {
        for (Gap gap : open.values()) {
            long fromNs = Math.max(markNs, runStartNs);
            delivery.add(new Batch.Note(stream, fromNs, false, gap.closedAt(Math.max(fromNs, toNs), null)));
        }
        open.clear();
    }

    private void mark(Frame frame) {
        // A mark's range ends at the latest time stored before it, and so bounds whatever was lost.
        regain(frame.lastNs());
        markNs = Math.max(markNs, frame.firstNs());
        behind = false;
        inCheckpoint = false;
    }

    private void facts(Segment segment, Frame frame, long fromNs) {
        for (Fact fact : delivery.facts(segment, frame, fromNs)) {
            timesCalls |= fact instanceof EventDefinition event && event.returnType() != null;
        }
    }

    private void records(Segment segment, Frame frame, boolean repeated) {
        if (repeated) {
            delivery.records(segment, frame, Math.max(markNs, latestRecordNs + 1));
            return;
        }
        latestRecordNs = Math.max(latestRecordNs, frame.lastNs());
        // A sample leaves no state behind, unless it is the entry of a call whose return is wanted, or the reverse.
        boolean unwanted = stream == RecordStream.SAMPLES
                && (frame.lastNs() < (timesCalls ? window.earlyNs() : window.fromNs())
                        || frame.firstNs() > (timesCalls ? window.lateNs() : window.toNs()));
        if (!unwanted) {
            delivery.records(segment, frame, Long.MIN_VALUE);
        }
    }
}
