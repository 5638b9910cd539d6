package dev.ktrail.probe.kernel;

import dev.ktrail.linux.Proc;
import dev.ktrail.probe.files.KernelFiles;
import dev.ktrail.probe.spec.ProbeKind;
import java.util.Optional;

/** The machine-wide switches that silence kernel probes, while the kernel goes on accepting them. */
public final class KernelSwitches {
    /** A probe on a function's start, or just past its endbr64, rides on ftrace. */
    private static final int LAST_ENTRY_OFFSET = 4;

    private KernelSwitches() {}

    /** Why a probe of this kind, this far into a function, cannot fire at present. */
    public static Optional<String> silence(KernelFiles kernel, ProbeKind kind, long offset) {
        boolean kprobe = kind == ProbeKind.KPROBE || kind == ProbeKind.KRETPROBE;
        if (kprobe && isOff(kernel, "sys/kernel/debug/kprobes/enabled")) {
            return Optional.of("all kprobes are switched off; write 1 to /sys/kernel/debug/kprobes/enabled");
        }
        boolean onFtrace = kind == ProbeKind.FTRACE || (kprobe && offset <= LAST_ENTRY_OFFSET);
        return onFtrace && isOff(kernel, "proc/sys/kernel/ftrace_enabled")
                ? Optional.of("it rides on ftrace, which is switched off; run `sysctl kernel.ftrace_enabled=1`")
                : Optional.empty();
    }

    private static boolean isOff(KernelFiles kernel, String file) {
        // The file of debugfs has a NUL after its line.
        return Proc.lines(kernel.path(file)).indexOf("0") == 0;
    }
}
