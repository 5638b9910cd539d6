package dev.ktrail.model.hooks;

import dev.ktrail.decode.Location;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One trampoline from its creation to its release. An address that is used again gets another. */
public final class LiveTrampoline {
    static final String FTRACE_NAME = "ftrace_trampoline";
    static final String BPF_PREFIX = "bpf_trampoline_";

    final long address;
    final String name;
    final Origin origin;

    /** The latest sign of its ftrace_ops being registered: the kernel writes the callback each time. */
    Origin registered;

    @Nullable
    Long length;

    Instructions.@Nullable Stub stub;

    @Nullable
    Location ops;

    Callback callback;
    int sites;
    int sharedSites;
    boolean everUsed;

    /** Whether only a line of {@code enabled_functions} vouches for it, which it can do only while it is in use. */
    boolean hearsay;

    LiveTrampoline(long address, String name, Origin origin) {
        this.address = address;
        this.name = name;
        this.origin = origin;
        this.registered = origin;
        this.callback = isBpf() ? Callback.inKernel(null) : new Callback(0);
    }

    /** Whether a hook accounts for it, so that it is no news of its own. */
    public boolean servedHook() {
        return everUsed || callback.isPlaceholder();
    }

    /** Whether there is no more to learn of it. */
    public boolean explained() {
        return servedHook() && callback.isKnown();
    }

    public Trampoline row() {
        return capture().get();
    }

    /** Its present state, to be described with whatever names are known when the supplier is called. */
    Supplier<Trampoline> capture() {
        Callback then = callback;
        int sitesThen = sites;
        int sharedThen = sharedSites;
        return () -> new Trampoline(
                address,
                length,
                isBpf(),
                name,
                then.name(),
                then.owner(),
                stub == null ? null : stub.ops(),
                ops == null || ops.offset() != 0 ? null : ops.symbol(),
                stub == null ? null : stub.savesRegisters(),
                then.programs(),
                sitesThen,
                sharedThen,
                origin.since(),
                origin.by(),
                origin.evidence());
    }

    boolean isBpf() {
        return name.startsWith(BPF_PREFIX);
    }

    Mechanism mechanism() {
        return isBpf() ? Mechanism.BPF : Mechanism.ofCallback(callback.name());
    }

    boolean savesRegisters() {
        return isBpf() || (stub == null ? mechanism() == Mechanism.KPROBE : stub.savesRegisters());
    }
}
