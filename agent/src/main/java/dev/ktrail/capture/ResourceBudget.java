package dev.ktrail.capture;

import dev.ktrail.format.KtrailException;
import dev.ktrail.linux.ErrnoException;
import dev.ktrail.linux.Privileges;
import dev.ktrail.linux.Proc;
import dev.ktrail.linux.ResourceLimit;

/** Works out descriptors and locked memory before anything is attached, raising soft limits where that helps. */
public final class ResourceBudget {
    /** On each CPU: three rings, the change and task events, and the two module tracepoints. */
    public static final int FIXED_DESCRIPTORS_PER_CPU = 7;

    /** For the journal, the metrics endpoint and reading /proc. */
    private static final int SPARE_DESCRIPTORS = 48;

    private ResourceBudget() {}

    /**
     * Makes sure that {@code more} descriptors can be opened.
     *
     * @throws KtrailException if the hard limit is too low
     */
    public static void reserveDescriptors(long more, int cpus) throws ErrnoException {
        long needed = Proc.ownDescriptors().length + more + SPARE_DESCRIPTORS;
        long limit = ResourceLimit.OPEN_FILES.raiseTo(needed);
        if (limit < needed) {
            throw new KtrailException("cannot open the events: on " + cpus + " CPUs they need " + needed
                    + " file descriptors, and the limit is " + limit + "; raise it with `ulimit -n " + needed
                    + "` (LimitNOFILE= in a unit), or ask for fewer probes");
        }
    }

    /** The kernel grants each user an allowance a CPU, and charges the rest to the process's own limit. */
    static long lockableBytes(int cpus) throws ErrnoException {
        Privileges privileges = Privileges.current();
        if (privileges.locksFreely()) {
            return Long.MAX_VALUE;
        }
        long own = ResourceLimit.LOCKED_BYTES.raiseTo(Long.MAX_VALUE);
        return own == Long.MAX_VALUE ? own : own + (privileges.mlockKb() << 10) * cpus;
    }
}
