package dev.ktrail.format.fact;

/** One moment on both clocks. The latest pair dates every record, so a new one follows each step of the wall clock. */
public record ClockPair(long monoNs, long wallNs) implements RunFact {

    @Override
    public String checkpointKey() {
        return "clock";
    }
}
