package dev.ktrail.capture;

import dev.ktrail.linux.ErrnoException;
import org.jspecify.annotations.Nullable;

/** One event that writes into a ring. The drain's lock guards it. */
final class Feeder {
    /** The kernel's count of an event's records that found the ring full. */
    @FunctionalInterface
    interface LostCounter {
        long read() throws ErrnoException;
    }

    final long id;
    final @Nullable Hits hits;

    /** Whether it can fire outside the scope, so that its records have to be sieved. */
    final boolean cpuWide;

    private final LostCounter lostCounter;
    private final @Nullable Echoes echoes;
    private long lostReported;

    Feeder(long id, LostCounter lostCounter, @Nullable Hits hits, boolean cpuWide, @Nullable Echoes echoes) {
        this.id = id;
        this.lostCounter = lostCounter;
        this.hits = hits;
        this.cpuWide = cpuWide;
        this.echoes = echoes;
    }

    long newlyLost() throws ErrnoException {
        long before = lostReported;
        lostReported = lostCounter.read();
        return lostReported - before;
    }

    boolean mayEcho() {
        return echoes != null && echoes.possible;
    }

    boolean isEcho(int tid, long timeNs) {
        return echoes != null && echoes.repeats(tid, id, timeNs);
    }

    /**
     * Finds the second report of one hit, among one probe's events in one ring.
     *
     * <p>A thread that appears while a process is being attached may or may not have inherited the event, and the
     * kernel does not say which. It gets its own to be sure. If it has both, each hit comes twice in a row, under two
     * ids, whereas a thread with one event always shows the same id.
     */
    static final class Echoes {
        private static final long MAX_DELAY_NS = 50_000_000;

        private volatile boolean possible;
        private int tid;
        private long id;
        private long timeNs;

        /** Called once a latecomer gets an event of its own. */
        void expect() {
            possible = true;
        }

        private boolean repeats(int newTid, long newId, long newTimeNs) {
            if (!possible) {
                return false;
            }
            if (newTid == tid && newId != id && newTimeNs - timeNs < MAX_DELAY_NS) {
                return true;
            }
            tid = newTid;
            id = newId;
            timeNs = newTimeNs;
            return false;
        }
    }
}
