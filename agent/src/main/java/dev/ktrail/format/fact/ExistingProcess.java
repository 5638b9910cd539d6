package dev.ktrail.format.fact;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A process that is older than the task records, as /proc showed it. Checkpoints keep it until it exits. */
public record ExistingProcess(int pid, List<Task> tasks, List<Mapping> mappings) implements TaskFact {

    /** Pid 0 of the first pid namespace, which /proc does not list. Perf gives the tasks of all CPUs this one name. */
    public static final ExistingProcess IDLE = new ExistingProcess(0, List.of(new Task(0, Task.IDLE_NAME)), List.of());

    /** One thread. */
    public record Task(int tid, String comm) {
        public static final String IDLE_NAME = "swapper";
    }

    /** An executable mapping; listed only when stacks are recorded. */
    public record Mapping(
            long address,
            long length,
            long fileOffset,
            String path,
            @Nullable String buildId) {}
}
