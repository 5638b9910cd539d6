package dev.ktrail.model.hooks.evidence;

import java.util.Locale;

/** What a poke did. */
public enum PokeKind {
    /** A function's call site, to or from an ftrace trampoline or the shared caller. */
    FTRACE_SITE,
    /** An ftrace trampoline's code was written or released. */
    TRAMPOLINE_BODY,
    /** The callback of a trampoline or of the shared caller changed. */
    TRAMPOLINE_RETARGET,
    KPROBE_FTRACE,
    KPROBE_INT3,
    /** An int3 became a jump to a detour, or the reverse. */
    KPROBE_OPTIMISED,
    /** A displaced instruction or a detour was written or released. */
    KPROBE_SLOT,
    /** A site, to or from a BPF trampoline; or a jump within a retired one. */
    BPF_TRAMPOLINE,
    LIVEPATCH,
    JUMP_LABEL,
    STATIC_CALL,
    /** A direct jump from one BPF program to another. */
    BPF_TAIL_CALL,
    UNCLASSIFIED;

    private final String label = name().toLowerCase(Locale.ROOT);

    /** The spelling in output and metrics. */
    public String label() {
        return label;
    }
}
