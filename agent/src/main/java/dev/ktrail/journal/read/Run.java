package dev.ktrail.journal.read;

import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.journal.frame.FrameDecoder;
import dev.ktrail.journal.segment.Extent;
import dev.ktrail.journal.segment.Summary;
import java.util.ArrayList;
import java.util.List;

/**
 * What was left of one run when the catalog looked. It turns wall-clock times into monotonic ones, always erring
 * towards reading more.
 *
 * @param segments of all streams, each stream's oldest first; never empty
 */
record Run(long id, List<Summary> segments) {
    /** A start and a mark. */
    private static final int FRAMES_AT_BIRTH = 2;

    List<Summary> segments(RecordStream stream) {
        List<Summary> own = new ArrayList<>();
        for (Summary summary : segments) {
            if (summary.segment().stream() == stream) {
                own.add(summary);
            }
        }
        return own;
    }

    RunStarted identity(FrameDecoder decoder) {
        for (Summary summary : segments) {
            RunStarted run = summary.readRun(decoder);
            if (run != null) {
                return run;
            }
        }
        return RunStarted.unknown(segments.getFirst().extent().firstNs());
    }

    /** Whether the recorder got as far as creating all its streams. */
    boolean underway() {
        for (Summary summary : segments) {
            if (summary.frames() > FRAMES_AT_BIRTH || summary.segment().number() > 0) {
                return true;
            }
        }
        return false;
    }

    long lastNs() {
        long lastNs = Long.MIN_VALUE;
        for (Summary summary : segments) {
            lastNs = Math.max(lastNs, summary.extent().lastNs());
        }
        return lastNs;
    }

    long minWallNs() {
        long wallNs = Long.MAX_VALUE;
        for (Summary summary : segments) {
            wallNs =
                    Math.min(wallNs, summary.extent().dated() ? summary.extent().minWallNs() : Long.MIN_VALUE);
        }
        return wallNs;
    }

    long maxWallNs() {
        long wallNs = Long.MIN_VALUE;
        for (Summary summary : segments) {
            wallNs =
                    Math.max(wallNs, summary.extent().dated() ? summary.extent().maxWallNs() : Long.MAX_VALUE);
        }
        return wallNs;
    }

    /** No earlier moment is dated {@code sinceWallNs} or later. At most the run's end, since it may yet grow. */
    long firstNsSince(long sinceWallNs) {
        long firstNs = lastNs();
        for (Summary summary : segments) {
            Extent extent = summary.extent();
            long monoNs = extent.dated() ? minus(sinceWallNs, extent.maxOffsetNs()) : Long.MIN_VALUE;
            if (monoNs <= extent.lastNs()) {
                firstNs = Math.min(firstNs, Math.max(monoNs, extent.firstNs()));
            }
        }
        return firstNs;
    }

    /** No later moment is dated {@code untilWallNs} or earlier. */
    long lastNsUntil(long untilWallNs) {
        long lastNs = Long.MIN_VALUE;
        for (Summary summary : segments) {
            Extent extent = summary.extent();
            long monoNs = extent.dated() ? minus(untilWallNs, extent.minOffsetNs()) : Long.MAX_VALUE;
            if (monoNs >= extent.firstNs()) {
                lastNs = Math.max(lastNs, Math.min(monoNs, extent.lastNs()));
            }
        }
        return lastNs;
    }

    /** Subtracts, and stops at the ends of the range. */
    static long minus(long left, long right) {
        long difference = left - right;
        if (((left ^ right) & (left ^ difference)) >= 0) {
            return difference;
        }
        return left < 0 ? Long.MIN_VALUE : Long.MAX_VALUE;
    }
}
