package dev.ktrail.daemon.doctor;

import dev.ktrail.capture.Obstacles;
import dev.ktrail.linux.Errno;
import dev.ktrail.linux.ErrnoException;
import dev.ktrail.linux.Lockdown;
import dev.ktrail.linux.Privileges;
import dev.ktrail.linux.Proc;
import dev.ktrail.linux.Self;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The settings that can stand in the way. A trial tells that something fails; these tell which of its causes holds. */
final class HostChecks {
    /** The kernel gives its first user namespace a fixed inode number: PROC_USER_INIT_INO. */
    private static final long FIRST_USER_NAMESPACE = 0xEFFFFFFDL;

    private record Capability(String name, int bit, String use) {}

    private static final List<Capability> CAPABILITIES = List.of(
            new Capability("CAP_SYS_ADMIN", 21, "uprobes, and names of BPF programs"),
            new Capability("CAP_SYSLOG", 34, "kernel addresses"),
            new Capability("CAP_SYS_RAWIO", 17, "/proc/kcore"),
            new Capability("CAP_DAC_READ_SEARCH", 2, "tracefs, debugfs and other users' binaries"),
            new Capability("CAP_SYS_PTRACE", 19, "executables of other users' processes"),
            new Capability("CAP_IPC_LOCK", 14, "rings beyond the locked-memory limit"));

    private final Privileges privileges = Privileges.current();
    private final @Nullable ErrnoException refusal;

    /** @param refusal the kernel's answer to a CPU-wide event, or null if it allowed one */
    HostChecks(@Nullable ErrnoException refusal) {
        this.refusal = refusal;
    }

    List<Finding> all() {
        return List.of(capabilities(), paranoid(), seccomp(), lockdown(), kptrRestrict(), pidNamespace());
    }

    private Finding capabilities() {
        if (inPrivateUserNamespace()) {
            return Finding.limited(
                    "capabilities",
                    "this is a private user namespace, whose capabilities the kernel does not honour for tracing; run"
                            + " in the host's (docker run --userns host; no rootless engine, no PrivateUsers=)");
        }
        List<String> missing = new ArrayList<>();
        if (!privileges.perfmon()) {
            missing.add("CAP_PERFMON (kernel changes and kernel probes)");
        }
        for (Capability capability : CAPABILITIES) {
            if ((privileges.capabilities() >>> capability.bit() & 1) == 0) {
                missing.add(capability.name() + " (" + capability.use() + ")");
            }
        }
        return missing.isEmpty()
                ? Finding.ok("capabilities", "all that ktrail uses")
                : Finding.limited(
                        "capabilities",
                        "this process lacks " + String.join(", ", missing) + "; run as root (sudo), or grant them"
                                + " with AmbientCapabilities= in a unit or --cap-add in a container");
    }

    private Finding paranoid() {
        Integer level = privileges.paranoid();
        if (level == null) {
            return Finding.unknown("perf_event_paranoid", "the sysctl cannot be read");
        }
        return refusal != null && refusal.errno() == Errno.EACCES
                ? Finding.failed("perf_event_paranoid", Obstacles.explain(refusal))
                : Finding.ok("perf_event_paranoid", Integer.toString(level));
    }

    private Finding seccomp() {
        if (!privileges.seccomp()) {
            return Finding.ok("seccomp", "no filter");
        }
        if (refusal != null && refusal.errno() == Errno.EPERM) {
            return Finding.failed("seccomp", Obstacles.explain(refusal));
        }
        return refusal != null && refusal.errno() == Errno.ENOSYS
                ? Finding.failed("seccomp", "a filter is in force and may be hiding perf_event_open; allow that call")
                : Finding.ok("seccomp", "a filter is in force, and lets perf_event_open through");
    }

    private static Finding lockdown() {
        Lockdown mode = Lockdown.current();
        if (mode == Lockdown.UNKNOWN) {
            return Proc.read("/sys/kernel/security/lsm") != null
                    ? Finding.ok("lockdown", "not in this kernel")
                    : Finding.unknown(
                            "lockdown",
                            "securityfs is not mounted; `mount -t securityfs none /sys/kernel/security` would show it");
        }
        return mode == Lockdown.CONFIDENTIALITY
                ? Finding.limited(
                        "lockdown",
                        "confidentiality mode forbids kprobes, probe arguments, tracefs and /proc/kcore, even to root;"
                                + " pokes are still recorded. Reboot with lockdown=integrity, which blocks none of them")
                : Finding.ok("lockdown", mode.label());
    }

    private static Finding kptrRestrict() {
        String level = Proc.read("/proc/sys/kernel/kptr_restrict");
        if (level == null) {
            return Finding.unknown("kptr_restrict", "the sysctl cannot be read");
        }
        return level.strip().equals("2")
                ? Finding.limited(
                        "kptr_restrict",
                        "kernel.kptr_restrict is 2, which hides kernel addresses even from root, so hooks have no"
                                + " names; `sysctl kernel.kptr_restrict=1` shows them to CAP_SYSLOG alone")
                : Finding.ok("kptr_restrict", level.strip());
    }

    private static Finding pidNamespace() {
        return !Self.seesAllProcesses()
                ? Finding.limited(
                        "pid_namespace",
                        "this is a private pid namespace, so changes made outside it have no process; share the"
                                + " host's (docker run --pid host, or hostPID: true in a pod)")
                : Finding.ok("pid_namespace", "the host's");
    }

    private static boolean inPrivateUserNamespace() {
        try {
            return !Files.getAttribute(Path.of("/proc/self/ns/user"), "unix:ino")
                    .equals(FIRST_USER_NAMESPACE);
        } catch (IOException kernelHasNone) {
            return false;
        }
    }
}
