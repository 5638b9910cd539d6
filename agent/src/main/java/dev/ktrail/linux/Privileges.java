package dev.ktrail.linux;

import org.jspecify.annotations.Nullable;

/**
 * What decides whether this process may use perf events.
 *
 * @param paranoid {@code kernel.perf_event_paranoid}; null on a kernel without perf events
 * @param mlockKb {@code kernel.perf_event_mlock_kb}
 * @param capabilities the effective set
 */
public record Privileges(@Nullable Integer paranoid, long mlockKb, long capabilities, boolean seccomp) {
    private static final int CAP_IPC_LOCK = 14;
    private static final int CAP_SYS_ADMIN = 21;
    private static final int CAP_PERFMON = 38;
    private static final long DEFAULT_MLOCK_KB = 516;

    public static Privileges current() {
        String paranoid = Proc.read("/proc/sys/kernel/perf_event_paranoid");
        String mlock = Proc.read("/proc/sys/kernel/perf_event_mlock_kb");
        String capabilities = Proc.status("self", "CapEff");
        return new Privileges(
                paranoid == null ? null : Integer.valueOf(paranoid.strip()),
                mlock == null ? DEFAULT_MLOCK_KB : Long.parseLong(mlock.strip()),
                capabilities == null ? 0 : Long.parseUnsignedLong(capabilities, 16),
                "2".equals(Proc.status("self", "Seccomp")));
    }

    public boolean sysAdmin() {
        return has(CAP_SYS_ADMIN);
    }

    public boolean perfmon() {
        return has(CAP_PERFMON) || sysAdmin();
    }

    /** Whether rings are exempt from the locked-memory limit. */
    public boolean locksFreely() {
        return has(CAP_IPC_LOCK) || (paranoid != null && paranoid < 0);
    }

    private boolean has(int capability) {
        return (capabilities >>> capability & 1) != 0;
    }
}
