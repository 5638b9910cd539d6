package dev.ktrail.format.fact;

import org.jspecify.annotations.Nullable;

/**
 * How many kprobes the recorder has, or is about to open, for one event. Only a site's first causes a poke.
 *
 * @param identity as in the event's definition
 * @param module null for the kernel image
 */
public record OwnKprobes(
        String identity,
        String function,
        long offset,
        @Nullable String module,
        boolean returns,
        int count) implements KernelFact {
    @Override
    public String checkpointKey() {
        return "own-kprobes:" + identity;
    }
}
