package dev.ktrail.perfdata.convert;

import dev.ktrail.format.perf.Comm;

/**
 * Finds out whether pid 0 is the idle task, which no record names. In a pid namespace other than the first, the kernel
 * gives that pid to every task outside it. A file does not say where it was made, so this goes by what it starts with.
 */
final class IdleTask {
    static final int KTHREADD_PID = 2;
    static final String KTHREADD = "kthreadd";

    private boolean listsInit;
    private boolean listsKthreadd;
    private boolean ranUserCode;

    /** Takes a task that perf found in /proc. */
    void listed(Comm task) {
        listsInit |= task.pid() == 1;
        listsKthreadd |= task.pid() == KTHREADD_PID && task.name().equals(KTHREADD);
    }

    void sampledInUserMode(int pid) {
        ranUserCode |= pid == 0;
    }

    /** Only the first namespace has kernel threads. */
    boolean hasPidZero() {
        return !ranUserCode && (listsKthreadd || !listsInit);
    }
}
