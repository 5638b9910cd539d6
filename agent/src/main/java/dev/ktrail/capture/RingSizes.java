package dev.ktrail.capture;

import dev.ktrail.format.KtrailException;
import dev.ktrail.format.Page;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.Units;
import dev.ktrail.format.UsageException;

/** The data bytes of each stream's ring on one CPU; 0 where the stream has none. */
public record RingSizes(int changes, int tasks, int samples) {
    private static final int MIB = 1 << 20;
    private static final int MAX_BYTES = 1 << 30;
    private static final int MANY_CPUS = 32;
    private static final int SMALLEST_DEFAULT = 32 << 10;

    /** What a user's size becomes: the next power of two, and at least a page. */
    public static int round(long bytes) {
        if (bytes <= 0 || bytes > MAX_BYTES) {
            throw new UsageException("a ring cannot have " + Units.formatSize(bytes) + "; choose a size from 4K to 1G");
        }
        return (int) Math.max(Page.BYTES, Long.highestOneBit(2 * bytes - 1));
    }

    /**
     * The kernel patches all of a storm's sites without rescheduling, and may go on to the next before the drain has had
     * its turn. With no other CPU for the drain, the ring must therefore hold two storms, of 2 to 3.5 MB each.
     */
    static RingSizes defaults(int cpus) {
        boolean many = cpus > MANY_CPUS;
        int samples = Math.min(8 * MIB, Integer.highestOneBit(128 * MIB / cpus));
        int changes = cpus == 1 ? 8 * MIB : many ? MIB : 4 * MIB;
        return new RingSizes(changes, many ? MIB / 4 : MIB, samples);
    }

    /**
     * Halves the sizes that may change, the largest first, until all fit into the memory that may be locked.
     *
     * @param fixed non-zero for each size that must stay
     * @throws KtrailException if they cannot fit
     */
    RingSizes fit(RingSizes fixed, int cpus, long lockableBytes) {
        int[] sizes = {changes, tasks, samples};
        boolean[] free = {fixed.changes == 0, fixed.tasks == 0, fixed.samples == 0};
        RingSizes fitted = this;
        while (fitted.lockedBytes(cpus) > lockableBytes) {
            int largest = -1;
            for (int i = 0; i < sizes.length; i++) {
                if (free[i] && sizes[i] > SMALLEST_DEFAULT && (largest < 0 || sizes[i] >= sizes[largest])) {
                    largest = i;
                }
            }
            if (largest < 0) {
                throw new KtrailException("cannot map the rings: " + cpus + " CPUs need "
                        + Units.formatSize(fitted.lockedBytes(cpus)) + " of locked memory, and this user may lock "
                        + Units.formatSize(lockableBytes) + "; grant CAP_IPC_LOCK, raise `ulimit -l`"
                        + " (LimitMEMLOCK= in a unit), or lower --ring-size and --change-ring-size");
            }
            sizes[largest] /= 2;
            fitted = new RingSizes(sizes[0], sizes[1], sizes[2]);
        }
        return fitted;
    }

    int of(RecordStream stream) {
        return switch (stream) {
            case CHANGES -> changes;
            case TASKS -> tasks;
            case SAMPLES -> samples;
        };
    }

    long lockedBytes(int cpus) {
        long bytes = 0;
        for (RecordStream stream : RecordStream.values()) {
            bytes += of(stream) == 0 ? 0 : of(stream) + Page.BYTES;
        }
        return bytes * cpus;
    }
}
