package dev.ktrail.format.fact;

import org.jspecify.annotations.Nullable;

/**
 * Who a thread is, placed in {@code changes} ahead of the records that it caused. It holds until the next identity of
 * that thread. Null means that it could no longer be had. Checkpoints keep those that their records refer to.
 *
 * @param own whether this is the recorder itself
 */
public record ProcessIdentity(
        int pid,
        int tid,
        @Nullable String comm,
        @Nullable String exe,
        @Nullable Long uid,
        @Nullable String cgroup,
        boolean kernelThread,
        boolean own)
        implements TaskFact {}
