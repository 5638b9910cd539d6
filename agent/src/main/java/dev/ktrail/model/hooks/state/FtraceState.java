package dev.ktrail.model.hooks.state;

import java.util.Locale;

/** Whether ftrace works. Unless it is enabled, ftrace-based kprobes, BPF trampolines and livepatches may not. */
public enum FtraceState {
    ENABLED,
    /** The sysctl {@code kernel.ftrace_enabled} is 0. */
    DISABLED,
    /** It shut itself down after an anomaly, until the next boot. */
    FAILED;

    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }
}
