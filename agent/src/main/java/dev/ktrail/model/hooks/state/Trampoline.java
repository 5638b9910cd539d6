package dev.ktrail.model.hooks.state;

import dev.ktrail.decode.Moment;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Code that the kernel made for hooked functions to call. Null means unknown.
 *
 * @param bpf whether it runs BPF programs, and not the callback of an ftrace_ops
 * @param name as in kallsyms
 * @param owner the module that holds the callback, or {@code kernel}
 * @param ops the address of the ftrace_ops
 * @param opsSymbol null also for one on the heap
 * @param sites how many call sites point at it; it is idle with none
 * @param sharedSites at how many more its callback is known to run through the shared caller
 */
public record Trampoline(
        long address,
        @Nullable Long length,
        boolean bpf,
        String name,
        @Nullable String callback,
        @Nullable String owner,
        @Nullable Long ops,
        @Nullable String opsSymbol,
        @Nullable Boolean savesRegisters,
        List<String> programs,
        int sites,
        int sharedSites,
        @Nullable Moment since,
        @Nullable Actor by,
        Evidence evidence) {

    public Mechanism mechanism() {
        return bpf ? Mechanism.BPF : Mechanism.ofCallback(callback);
    }

    public boolean active() {
        return sites > 0;
    }
}
