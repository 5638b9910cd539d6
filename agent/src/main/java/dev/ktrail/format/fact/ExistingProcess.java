package dev.ktrail.format.fact;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A process that is older than the task records, as /proc showed it. Checkpoints keep it until it exits. */
public record ExistingProcess(int pid, List<Task> tasks, List<Mapping> mappings) implements TaskFact {

    /** One thread. */
    public record Task(int tid, String comm) {}

    /** An executable mapping; listed only when stacks are recorded. */
    public record Mapping(
            long address,
            long length,
            long fileOffset,
            String path,
            @Nullable String buildId) {}
}
