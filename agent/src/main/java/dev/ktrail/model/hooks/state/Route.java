package dev.ktrail.model.hooks.state;

/** Where a site sends control. */
public enum Route {
    /** Nowhere: the site is not hooked. */
    NONE("none"),
    /** To the trampoline of its only ftrace_ops. */
    TRAMPOLINE("trampoline"),
    /** Straight to a BPF trampoline or to a module's own. */
    DIRECT("direct"),
    /** To {@code ftrace_caller}, which walks the list of all ops. */
    SHARED("shared"),
    /** To {@code ftrace_regs_caller}: the same, since one of its users wants registers. */
    SHARED_REGS("shared"),
    INT3("int3"),
    /** To the detour of an optimised kprobe. */
    JUMP("jump"),
    /** To the probes of a tracepoint. */
    TRACEPOINT("tracepoint"),
    /** To a breakpoint in user code. */
    UPROBE("uprobe");

    private final String label;

    Route(String label) {
        this.label = label;
    }

    public String label() {
        return label;
    }

    public boolean isShared() {
        return this == SHARED || this == SHARED_REGS;
    }

    /** Whether the site is a patched call. */
    public boolean isCall() {
        return this == TRAMPOLINE || this == DIRECT || isShared();
    }

    public boolean isBreakpoint() {
        return this == INT3 || this == JUMP;
    }
}
