package dev.ktrail.capture;

import dev.ktrail.linux.Errno;
import dev.ktrail.linux.ErrnoException;
import dev.ktrail.linux.Privileges;

/** Says why the kernel refused an event that is no probe, and what to do about it. */
public final class Obstacles {
    private Obstacles() {}

    /** The error, its likely cause and the remedy. */
    public static String explain(ErrnoException error) {
        return error.getMessage() + ": " + cause(error, Privileges.current());
    }

    static String cause(ErrnoException error, Privileges privileges) {
        if (error.call().equals("mmap")) {
            return error.errno() == Errno.EPERM
                    ? "this user's rings exceed the locked-memory limit; grant CAP_IPC_LOCK, raise `ulimit -l`,"
                            + " stop other perf sessions, or lower --ring-size and --change-ring-size"
                    : "there is no memory for a ring of that size; lower --ring-size and --change-ring-size";
        }
        return switch (error.errno()) {
            case EACCES -> denied(privileges);
            case EPERM ->
                privileges.seccomp()
                        ? "a seccomp filter forbids the call, as container engines do by default; add CAP_SYS_ADMIN"
                                + " (docker run --cap-add SYS_ADMIN --cap-add IPC_LOCK) or allow perf_event_open"
                        : "kernel lockdown or a security module forbids it; see /sys/kernel/security/lockdown and"
                                + " the audit log";
            case ENOSYS, ENOENT -> "this kernel or sandbox has no perf events; use a kernel with CONFIG_PERF_EVENTS";
            case EMFILE, ENFILE -> "no descriptor is left; raise `ulimit -n` (LimitNOFILE= in a unit)";
            case EINVAL, E2BIG -> "this kernel is too old for it; ktrail needs Linux 5.9 or later to see everything";
            default -> "the kernel gave no further reason; see `ktrail doctor` and the kernel log";
        };
    }

    private static String denied(Privileges privileges) {
        Integer paranoid = privileges.paranoid();
        if (paranoid != null && paranoid > 2 && !privileges.sysAdmin()) {
            return "kernel.perf_event_paranoid is " + paranoid + ", at which Debian and Ubuntu kernels demand"
                    + " CAP_SYS_ADMIN; run as root (sudo), grant that capability, or set the sysctl to 2 and grant"
                    + " CAP_PERFMON";
        }
        if (!privileges.perfmon()) {
            return "kernel.perf_event_paranoid is " + paranoid + " and this process lacks CAP_PERFMON; run as root"
                    + " (sudo) or grant that capability";
        }
        return "capabilities do not count inside a user namespace, and SELinux or AppArmor can also refuse; run as"
                + " root in the host's user namespace, and see the audit log";
    }
}
