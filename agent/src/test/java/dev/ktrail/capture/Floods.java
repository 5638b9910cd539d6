package dev.ktrail.capture;

/** Stands in for the drain, for tests outside its package. */
public final class Floods {
    private Floods() {}

    public static void fire(Hits hits, long timeNs, long count) {
        hits.fired(timeNs, count);
    }
}
