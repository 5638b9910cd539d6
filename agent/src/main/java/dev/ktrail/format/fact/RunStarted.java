package dev.ktrail.format.fact;

import org.jspecify.annotations.Nullable;

/**
 * One recorder process on one boot. Null means unknown.
 *
 * @param recorder the program and its version, such as {@code ktrail 1.0.0}
 * @param pid the recorder's own process
 * @param cpus how many were online
 * @param monoNs a moment before the first record
 * @param wallNs that moment on the wall clock
 * @param tracksAttachments whether it writes {@link ModelState}, {@link ProcessesExited} and {@link OwnKprobes}
 */
public record RunStarted(
        @Nullable String host,
        @Nullable String bootId,
        @Nullable String kernelRelease,
        @Nullable String kernelBuildId,
        @Nullable String recorder,
        @Nullable Integer pid,
        @Nullable Integer cpus,
        long monoNs,
        @Nullable Long wallNs,
        @Nullable Boolean tracksAttachments)
        implements RunFact {
    /** A run of another program, which tracks no attachments. */
    public RunStarted(
            @Nullable String host,
            @Nullable String bootId,
            @Nullable String kernelRelease,
            @Nullable String kernelBuildId,
            @Nullable String recorder,
            @Nullable Integer pid,
            @Nullable Integer cpus,
            long monoNs,
            @Nullable Long wallNs) {
        this(host, bootId, kernelRelease, kernelBuildId, recorder, pid, cpus, monoNs, wallNs, null);
    }

    public boolean isTracking() {
        return Boolean.TRUE.equals(tracksAttachments);
    }

    /** Stands in when nothing of a run's identity is left. */
    public static RunStarted unknown(long monoNs) {
        return new RunStarted(null, null, null, null, null, null, null, monoNs, null);
    }

    /** Whether both runs are known to be of one boot, and so share addresses, pids and the monotonic clock. */
    public boolean sameBoot(RunStarted other) {
        return bootId != null && bootId.equals(other.bootId);
    }
}
