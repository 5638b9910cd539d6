package dev.ktrail.ship;

import dev.ktrail.format.fact.RunStarted;

/**
 * How far a recording has been delivered: every message made before the decoder passed this mark is acknowledged. It
 * is a place in the recording, not a wall-clock time, so a clock that steps back hides nothing.
 *
 * @param run as {@link #name} gives it
 * @param wallNs the mark's wall-clock time, only to date a gap that starts here
 */
public record Cursor(String run, long markNs, long wallNs) {

    static String name(RunStarted run) {
        return run.bootId() + "/" + run.monoNs();
    }
}
