package dev.ktrail.probe;

import dev.ktrail.linux.Errno;
import dev.ktrail.probe.spec.ProbeKind;
import java.util.List;
import java.util.stream.Collectors;

/** What the kernel's refusals mean for each kind of probe, and what to do about them. */
final class Explanations {
    private Explanations() {}

    static String ofOpen(ProbeKind kind, Errno errno) {
        return switch (errno) {
            case EACCES -> privileges(kind);
            case EPERM ->
                "a seccomp filter, kernel lockdown or a missing capability forbids it; " + privileges(kind)
                        + "; `ktrail doctor` tells which";
            case EMFILE, ENFILE -> "there are no descriptors left; raise `ulimit -n` or ask for fewer probes";
            case ENOMEM -> "the kernel has no memory for it; ask for fewer probes";
            case ENODEV -> "the CPU is offline, or this kind of probe is switched off in the kernel";
            case ESRCH -> "the process has ended";
            case ENOSYS -> "this kernel was built without CONFIG_PERF_EVENTS, or a sandbox hides the system call";
            default ->
                switch (kind) {
                    case KPROBE, KRETPROBE -> ofKprobe(errno);
                    case UPROBE, URETPROBE, USDT -> ofUprobe(errno);
                    case TRACEPOINT ->
                        "the kernel does not let perf use this tracepoint, or its module was just unloaded;"
                                + " try another from `ktrail list 'tracepoint:*'`";
                    case FTRACE -> "the function tracer is unavailable; check kernel.ftrace_enabled, or use kprobe:";
                };
        };
    }

    private static String privileges(ProbeKind kind) {
        if (kind.isUser()) {
            return "user probes need CAP_SYS_ADMIN, and the right to read the file; run as root";
        }
        String remedy = "it needs CAP_PERFMON (CAP_SYS_ADMIN where kernel.perf_event_paranoid is above 2); run as root";
        return kind == ProbeKind.TRACEPOINT
                ? remedy + ". Without that, only tracepoint:syscalls:* of your own `-- COMMAND` can be recorded, at"
                        + " kernel.perf_event_paranoid 2 or less"
                : remedy;
    }

    private static String ofKprobe(Errno errno) {
        return switch (errno) {
            case ENOENT -> "the kernel does not know the symbol; its module may just have been unloaded";
            case EADDRNOTAVAIL -> "several symbols have that name; run as root, so that ktrail can use an address";
            case EINVAL ->
                "the kernel does not allow a probe there: the function is blacklisted, notrace or freed"
                        + " boot code, or the instruction is a jump label, a static call or a BUG. Probe a caller or another offset";
            case EILSEQ -> "the offset is inside an instruction; take one from `ktrail disasm` or objdump";
            case EBUSY ->
                "another user of that instruction, such as a jump label, excludes a probe; try another offset";
            case E2BIG -> "the name is longer than the kernel accepts; probe it by address";
            default -> "the kernel cannot probe that instruction; try another offset or function";
        };
    }

    private static String ofUprobe(Errno errno) {
        return switch (errno) {
            case ENOENT -> "the file has gone; try again";
            case ENOTSUPP, EOPNOTSUPP, ENOEXEC, EILSEQ ->
                "the kernel cannot step over that instruction (a lock or"
                        + " vector prefix, say); probe the next one with FUNCTION+OFFSET";
            case EIO -> "the file's file system does not support uprobes; copy the program to another";
            case EINVAL ->
                "the offset is past the file's end, or another tool probes that instruction with a"
                        + " different USDT semaphore; USDT semaphores need Linux 4.20";
            case E2BIG, ENAMETOOLONG -> "the path is longer than the kernel accepts";
            default -> "the kernel cannot probe that place in the file; try another offset or function";
        };
    }

    static String ofDefinition(ProbeKind kind, Errno errno) {
        return switch (errno) {
            case EACCES, EROFS ->
                "to read memory or to filter on arguments takes a writable tracefs; run as root, and mount it read-write";
            case EPERM -> "kernel lockdown or a security module forbids definitions in tracefs; list only registers";
            default -> ofOpen(kind, errno);
        };
    }

    static String ofFilter(ProbeKind kind, Errno errno, List<String> names) {
        if (kind == ProbeKind.FTRACE) {
            return "the kernel found no traceable function for the pattern; see `ktrail list 'ftrace:*'`";
        }
        if (errno == Errno.ENOMEM) {
            return "the kernel has no memory for the filter; shorten it";
        }
        String fields = names.stream().map(name -> name + ", ").collect(Collectors.joining());
        return "the kernel does not accept the filter. It can test " + fields + "common_pid, comm and cpu, as in"
                + " 'common_pid != 1 && comm ~ \"ba*\"'";
    }
}
