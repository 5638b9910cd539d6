package dev.ktrail.capture;

import dev.ktrail.capture.process.Scope;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.format.perf.RecordType;
import java.util.Arrays;

/**
 * Feeds a scope the forks and execs that wait in the task rings, in time order, before anything is sieved.
 *
 * <p>The kernel publishes a FORK before the child first runs. So if the time is read after the heads of a pass, and the
 * task rings are then read afresh, the forks older than that time include every ancestor of every record of the pass.
 */
final class ScopeFollower {
    private static final long MISC_COMM_EXEC = 0x2000L << 32;
    private static final int FORK_BYTES = 32 + PerfRecord.TRAILER_BYTES;
    private static final int TIME_FROM_END = 16;

    private final Scope scope;
    private Ring[] rings = {};
    private long[] positions = {};
    private long[] heads = {};

    ScopeFollower(Scope scope) {
        this.scope = scope;
    }

    /** Takes the task rings, to which new ones are only ever appended. */
    void watch(Ring[] taskRings) {
        rings = taskRings;
        positions = Arrays.copyOf(positions, rings.length);
        heads = new long[rings.length];
    }

    void advanceTo(long nowNs) {
        for (int i = 0; i < rings.length; i++) {
            heads[i] = rings[i].memory.head();
            positions[i] = Math.max(positions[i], rings[i].memory.tail());
        }
        for (int oldest = oldestBefore(nowNs); oldest >= 0; oldest = oldestBefore(nowNs)) {
            apply(oldest);
        }
    }

    private int oldestBefore(long limitNs) {
        int oldest = -1;
        long oldestNs = limitNs;
        for (int i = 0; i < rings.length; i++) {
            if (seekRelevant(i) && timeNs(i) <= oldestNs) {
                oldest = i;
                oldestNs = timeNs(i);
            }
        }
        return oldest;
    }

    private boolean seekRelevant(int index) {
        while (positions[index] < heads[index]) {
            long header = word(index, 0);
            int size = size(index);
            if (size == 0 || size % Long.BYTES != 0) {
                positions[index] = heads[index];
                return false;
            }
            boolean exec = (int) header == RecordType.COMM && (header & MISC_COMM_EXEC) != 0;
            if (exec || ((int) header == RecordType.FORK && size == FORK_BYTES)) {
                return true;
            }
            positions[index] += size;
        }
        return false;
    }

    // FORK: 8 u32 pid, ppid | 16 u32 tid, ptid.  COMM: 8 u32 pid, tid.
    private void apply(int index) {
        long pids = word(index, 8);
        long tids = word(index, 16);
        if ((int) word(index, 0) == RecordType.COMM) {
            scope.execed((int) pids, timeNs(index));
        } else if ((int) pids == (int) tids) {
            scope.forked((int) pids, (int) (pids >>> 32), (int) (tids >>> 32), timeNs(index));
        }
        positions[index] += size(index);
    }

    private int size(int index) {
        return (int) (word(index, 0) >>> 48);
    }

    private long timeNs(int index) {
        return word(index, size(index) - TIME_FROM_END);
    }

    private long word(int index, int offset) {
        return rings[index].memory.word(positions[index] + offset);
    }
}
