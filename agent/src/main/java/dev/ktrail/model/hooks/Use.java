package dev.ktrail.model.hooks;

import org.jspecify.annotations.Nullable;

/**
 * One attachment at one site. A poke into the shared caller does not say who joined, so the fields are a best guess
 * until the kernel's lists confirm or correct them.
 */
final class Use {
    final Origin origin;
    Mechanism mechanism;

    @Nullable
    LiveTrampoline trampoline;

    @Nullable
    Callback callback;

    /** A livepatch's name. */
    @Nullable
    String patch;

    /** Whether the mechanism itself is a guess. */
    boolean guessed;

    /** Whether the next reading of the lists is likely to say more. */
    boolean incomplete;

    Use(Origin origin, Mechanism mechanism) {
        this.origin = origin;
        this.mechanism = mechanism;
    }

    static Use through(LiveTrampoline trampoline, Origin origin) {
        Use use = new Use(origin, trampoline.mechanism());
        use.assign(trampoline);
        return use;
    }

    void assign(LiveTrampoline through) {
        trampoline = through;
        callback = through.callback;
        mechanism = through.mechanism();
    }

    /** The same attachment, after its trampoline was swapped or given another callback. */
    Use movedTo(LiveTrampoline other) {
        Use moved = through(other, origin);
        moved.patch = patch;
        moved.incomplete = !other.callback.isKnown();
        return moved;
    }

    boolean needsRegisters() {
        return mechanism == Mechanism.KPROBE
                || mechanism == Mechanism.BPF
                || (trampoline != null && trampoline.savesRegisters());
    }
}
