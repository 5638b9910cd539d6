package dev.ktrail.capture.process;

import java.util.BitSet;

/**
 * A process and its descendants, followed through forks. Its memory is one bit a pid, however many come and go.
 *
 * <p>An exit changes nothing, because a process still hits probes after its EXIT record; a pid leaves when an outsider
 * forks and gets it. Records are sieved a little after the forks around them, so the time of each recent change is
 * kept, and older records get the earlier answer. Not thread-safe.
 */
public final class Scope {
    private static final int RECENT = 1 << 14;

    private final BitSet members = new BitSet();
    private final int[] changedPid = new int[RECENT];
    private final long[] changedNs = new long[RECENT];
    private int launcherTid = -1;
    private int launchedPid = -1;

    /** Takes in the next process that this thread starts, from its exec onwards. */
    public void awaitLaunchBy(int tid) {
        launcherTid = tid;
    }

    public void add(BitSet pids) {
        members.or(pids);
    }

    public void remove(BitSet pids) {
        members.andNot(pids);
    }

    /** The members, with those that have exited and whose pid is unused since. */
    public BitSet snapshot() {
        return (BitSet) members.clone();
    }

    public boolean contains(int pid, long timeNs) {
        if (pid <= 0) {
            return false;
        }
        int slot = pid & (RECENT - 1);
        return members.get(pid) != (changedPid[slot] == pid && timeNs < changedNs[slot]);
    }

    /** When the answer of {@link #contains} next changes, as far as is known; {@link Long#MAX_VALUE} if it does not. */
    public long nextChange(int pid, long timeNs) {
        int slot = pid & (RECENT - 1);
        return changedPid[slot] == pid && timeNs < changedNs[slot] ? changedNs[slot] : Long.MAX_VALUE;
    }

    /** A new process. Forks and execs must come in time order. */
    public void forked(int pid, int parentPid, int parentTid, long timeNs) {
        if (parentTid == launcherTid) {
            launchedPid = pid;
        } else {
            set(pid, contains(parentPid, timeNs), timeNs);
        }
    }

    public void execed(int pid, long timeNs) {
        if (pid == launchedPid) {
            launchedPid = -1;
            set(pid, true, timeNs);
        }
    }

    private void set(int pid, boolean member, long timeNs) {
        if (pid > 0 && members.get(pid) != member) {
            members.set(pid, member);
            changedPid[pid & (RECENT - 1)] = pid;
            changedNs[pid & (RECENT - 1)] = timeNs;
        }
    }
}
