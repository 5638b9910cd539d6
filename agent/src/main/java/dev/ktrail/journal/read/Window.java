package dev.ktrail.journal.read;

import dev.ktrail.format.RecordStream;
import dev.ktrail.format.Recording;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.journal.frame.FrameDecoder;
import dev.ktrail.journal.segment.Summary;
import java.util.ArrayList;
import java.util.List;

/**
 * The part of a run that a query needs, in monotonic time.
 *
 * @param oldest whether nothing of an earlier run is left
 */
record Window(Run run, long fromNs, long toNs, boolean oldest) {
    /** Read on both sides of a range, for the calls and the folded actions that straddle its ends. */
    private static final long MARGIN_NS = 5_000_000_000L;

    static Window whole(Run run, boolean oldest) {
        return new Window(run, Long.MIN_VALUE, Long.MAX_VALUE, oldest);
    }

    /** The runs that the range touches and, where it starts or ends between two runs, the one beyond. */
    static List<Window> plan(List<Run> runs, Recording.Query query) {
        if (runs.isEmpty()) {
            return List.of();
        }
        long since = query.sinceWallNs();
        long until = query.follow() ? Long.MAX_VALUE : query.untilWallNs();
        int first = 0;
        while (first < runs.size() - 1 && runs.get(first).maxWallNs() < since) {
            first++;
        }
        if (first > 0 && runs.get(first).minWallNs() > since) {
            first--;
        }
        int last = runs.size() - 1;
        while (last > first && runs.get(last).minWallNs() > until) {
            last--;
        }
        if (last < runs.size() - 1 && runs.get(last).maxWallNs() < until) {
            last++;
        }
        List<Window> windows = new ArrayList<>();
        for (int index = first; index <= last; index++) {
            Run run = runs.get(index);
            // Stopping early in a run that has a successor would pass for the recorder's having stopped.
            long toNs = index < last || until == Long.MAX_VALUE ? Long.MAX_VALUE : run.lastNsUntil(until);
            long fromNs = since == Long.MIN_VALUE ? since : run.firstNsSince(since);
            windows.add(new Window(run, fromNs, toNs, index == 0));
        }
        return windows;
    }

    /** The position's run from there on, and all later ones whole. */
    static List<Window> plan(List<Run> runs, Recording.Position start) {
        List<Window> windows = new ArrayList<>();
        runs.forEach(run -> windows.add(whole(run, windows.isEmpty())));
        try (FrameDecoder decoder = new FrameDecoder()) {
            for (int index = 0; index < runs.size(); index++) {
                RunStarted identity = runs.get(index).identity(decoder);
                // Only the checkpoints of a run that tracks attachments stand in for all that came before them.
                if (start.run().test(identity) && identity.isTracking()) {
                    // The gap between two runs is known only to a reader of both.
                    int first = index > 0 && start.monoNs() <= identity.monoNs() ? index - 1 : index;
                    long fromNs =
                            first == index ? start.monoNs() : runs.get(first).lastNs();
                    windows.set(first, new Window(runs.get(first), fromNs, Long.MAX_VALUE, first == 0));
                    return windows.subList(first, windows.size());
                }
            }
        }
        return windows;
    }

    Window fromStart() {
        return new Window(run, Long.MIN_VALUE, toNs, oldest);
    }

    long earlyNs() {
        return Run.minus(fromNs, MARGIN_NS);
    }

    long lateNs() {
        return Run.minus(toNs, -MARGIN_NS);
    }

    /** A stream's segments, from the last whose checkpoint is early enough. */
    List<Summary> segments(RecordStream stream) {
        List<Summary> all = run.segments(stream);
        int first = 0;
        for (; first < all.size() - 1; first++) {
            Summary next = all.get(first + 1);
            boolean followsOn =
                    next.segment().number() == all.get(first).segment().number() + 1
                            && all.get(first).state() != Summary.State.DAMAGED
                            && !next.resumed();
            // What is missing between two segments is a gap, which only a reader of both learns of.
            if ((followsOn ? all.get(first) : next).extent().lastNs() >= earlyNs()) {
                break;
            }
        }
        return all.subList(first, all.size());
    }
}
