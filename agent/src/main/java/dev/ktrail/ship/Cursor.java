package dev.ktrail.ship;

import dev.ktrail.format.fact.RunStarted;

/**
 * How far a recording has been delivered: every message made before the decoder passed this mark is acknowledged. It
 * is a place in the recording, not a wall-clock time, so a clock that steps back hides nothing.
 *
 * @param run as {@link #name} gives it
 * @param calmNs the last mark up to this one at which no action was under way, or 0. A reading that starts within a
 *     long action would cut it into other events.
 * @param wallNs the mark's wall-clock time, only to date a gap that starts here
 */
public record Cursor(String run, long markNs, long calmNs, long wallNs) {

    static String name(RunStarted run) {
        return run.bootId() + "/" + run.monoNs();
    }
}
