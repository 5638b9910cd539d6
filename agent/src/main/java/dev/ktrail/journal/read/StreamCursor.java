package dev.ktrail.journal.read;

import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.journal.frame.Frame;
import dev.ktrail.journal.segment.Listing;
import dev.ktrail.journal.segment.Segment;
import dev.ktrail.journal.segment.SegmentReader;
import dev.ktrail.journal.segment.Summary;
import java.nio.file.Files;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** Walks one stream of one run from segment to segment, and accounts for the segments that are not there. */
final class StreamCursor implements AutoCloseable {
    /** Directories are listed only on every so many idle steps; a roll announces itself without that. */
    private static final int STEPS_PER_LISTING = 8;

    private final Catalog catalog;
    private final Delivery delivery;
    private final Window window;
    private final boolean follow;
    private final StreamState state;
    private final Queue<Summary> planned;

    /** The segment that should come next. */
    private Segment expected;
    /** Whether the recorder is known to have created {@link #expected}. */
    private boolean promised;

    private @Nullable Reading reading;
    private boolean stopped;
    private boolean ended;
    private int idleSteps;
    private long finishedBytes;

    StreamCursor(
            Catalog catalog, Delivery delivery, Window window, RecordStream stream, long runStartNs, boolean follow) {
        this.catalog = catalog;
        this.delivery = delivery;
        this.window = window;
        this.follow = follow;
        this.state = new StreamState(stream, window, delivery, runStartNs);
        List<Summary> segments = window.segments(stream);
        planned = new ArrayDeque<>(segments);
        boolean sought = segments.size() < window.run().segments(stream).size();
        expected = sought
                ? segments.getFirst().segment()
                : new Segment(catalog.root(), stream, window.run().id(), 0);
        promised = window.run().underway();
        if (window.oldest() && !sought) {
            accountForEarlierRuns();
        }
    }

    long markNs() {
        return state.markNs();
    }

    boolean ended() {
        return ended;
    }

    long bytesRead() {
        return finishedBytes + (reading == null ? 0 : reading.frames.position());
    }

    /** Reads at most one frame. Returns false if it must wait for the recorder. */
    boolean step() {
        boolean moved = reading == null ? openNext() : reading.step();
        idleSteps = moved ? 0 : idleSteps + 1;
        return moved;
    }

    private void accountForEarlierRuns() {
        Segment pruned = catalog.list(expected.stream()).pruned();
        if (pruned != null && pruned.run() < expected.run()) {
            state.lose(Gap.Reason.PRUNED, null);
        }
    }

    private boolean openNext() {
        Summary next = planned.poll();
        if (next == null && follow && !stopped) {
            if (idleSteps % STEPS_PER_LISTING != 0) {
                return false;
            }
            boolean over = catalog.superseded(expected.run());
            next = catalog.from(expected);
            boolean neverSeen = expected.number() == 0;
            if (next == null && !over && !neverSeen) {
                return false;
            }
        }
        if (next == null) {
            end();
        } else if (Files.exists(next.segment().directory())) {
            if (next.segment().number() > expected.number()) {
                accountForMissing(next.segment().number() - expected.number(), next.resumed());
            }
            reading = new Reading(next);
        } else {
            promised = true;
        }
        return true;
    }

    private void end() {
        // A segment that is newer than the plan is not missing.
        if (promised && !existsNow()) {
            accountForMissing(1, false);
        }
        state.regain(window.run().lastNs());
        ended = true;
    }

    private boolean existsNow() {
        Summary found = catalog.from(expected);
        return found != null && found.segment().equals(expected);
    }

    private void accountForMissing(int segments, boolean explained) {
        Listing listing = catalog.list(expected.stream());
        Segment last =
                new Segment(expected.root(), expected.stream(), expected.run(), expected.number() + segments - 1);
        if (listing.isPruned(expected)) {
            state.lose(Gap.Reason.PRUNED);
        }
        if (!listing.isPruned(last) && !explained) {
            String problem = segments == 1 ? "the segment is missing" : "segments are missing, up to this one";
            delivery.report(last.directory(), problem, segments);
            state.lose(Gap.Reason.DAMAGED);
        }
    }

    @Override
    public void close() {
        if (reading != null) {
            reading.frames.close();
        }
    }

    /** The segment that is open. */
    private final class Reading {
        private final Summary summary;
        private final Segment segment;
        private final SegmentReader frames;
        private boolean searched;
        private boolean complete;
        private boolean settled;

        Reading(Summary summary) {
            this.summary = summary;
            this.segment = summary.segment();
            this.frames = new SegmentReader(segment, this::fault);
            complete = !follow || summary.state() == Summary.State.SEALED;
            expected = new Segment(segment.root(), segment.stream(), segment.run(), segment.number() + 1);
            promised = summary.continued();
            state.startSegment(summary.resumed());
        }

        boolean step() {
            Frame frame = pastPlan() ? null : frames.next(complete || !searched);
            if (frame != null) {
                if (frame.kind() == Frame.END) {
                    promised = frame.has(Frame.CONTINUED);
                    stopped = !promised;
                }
                state.accept(segment, frame);
            } else if (settled || pastPlan()) {
                frames.close();
                finishedBytes += summary.bytes();
                reading = null;
            } else if (complete) {
                frames.settle(summary.state() == Summary.State.SEALED ? summary.frames() : 0);
                frames.close();
                settled = true;
            } else {
                // Only a search that starts after the writer has moved on is sure to see everything.
                complete = frames.finished() || abandoned(!searched);
                searched = true;
                return complete;
            }
            return true;
        }

        /** Without following, all streams of a live recording end where they stood when the reading began. */
        private boolean pastPlan() {
            return !follow && summary.state() == Summary.State.UNSEALED && frames.nextSequence() >= summary.frames();
        }

        private boolean abandoned(boolean first) {
            boolean due = first || idleSteps % STEPS_PER_LISTING == STEPS_PER_LISTING - 1;
            return due && (catalog.superseded(segment.run()) || catalog.from(expected) != null);
        }

        private void fault(SegmentReader.Fault fault) {
            if (!Files.exists(segment.queueFile())
                    && catalog.list(segment.stream()).isPruned(segment)) {
                state.lose(Gap.Reason.PRUNED);
            } else {
                state.fault(segment, fault);
            }
        }
    }
}
