package dev.ktrail.perfdata.convert;

import dev.ktrail.format.Recent;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.ProcessIdentity;
import dev.ktrail.format.perf.Comm;
import dev.ktrail.format.perf.Mmap;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.format.perf.RecordType;
import dev.ktrail.format.perf.TaskChange;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/**
 * Says who changed text, as the recorder does from /proc, but from the file's task records. They lie in the order of
 * their rings, so they wait here until a mark settles their order.
 */
final class RecordedTasks {
    private static final int MAX_WAITING = 1 << 18;
    private static final int MAX_THREADS = 1 << 18;
    /** Well below what a decoder remembers. */
    private static final int MAX_PUBLISHED = 1024;

    private record Step(long timeNs, long arrival, Runnable action) {}

    private record Task(@Nullable String comm, @Nullable String exe, boolean kernelThread) {}

    private static final Task UNKNOWN = new Task(null, null, false);

    private final Batcher batcher;
    private final PriorityQueue<Step> waiting =
            new PriorityQueue<>(Comparator.comparingLong(Step::timeNs).thenComparingLong(Step::arrival));
    /** Exits are ignored: a thread still changes text after its own, by closing descriptors. */
    private final Recent<Integer, Task> tasks = new Recent<>(MAX_THREADS);

    private final Map<Integer, ProcessIdentity> published = new HashMap<>();
    private long arrivals;

    RecordedTasks(Batcher batcher) {
        this.batcher = batcher;
    }

    void task(PerfRecord record, Stamp stamp) {
        long timeNs = stamp.timeNs;
        switch (record.type()) {
            case RecordType.COMM -> {
                Comm comm = Comm.of(record);
                at(timeNs, () -> named(comm));
            }
            case RecordType.FORK -> {
                TaskChange fork = TaskChange.of(record);
                boolean old = stamp.synthesised();
                at(timeNs, () -> forked(fork, old));
            }
            case RecordType.MMAP, RecordType.MMAP2 -> {
                Mmap mapping = Mmap.of(record);
                at(timeNs, () -> mapped(mapping));
            }
            default -> {}
        }
    }

    void change(Stamp stamp) {
        int pid = stamp.pid;
        int tid = stamp.tid;
        long timeNs = stamp.timeNs;
        at(timeNs, () -> publish(pid, tid, timeNs));
    }

    void settleThrough(long timeNs) {
        while (!waiting.isEmpty() && waiting.element().timeNs() <= timeNs) {
            waiting.remove().action().run();
        }
    }

    private void at(long timeNs, Runnable action) {
        waiting.add(new Step(timeNs, arrivals++, action));
        if (waiting.size() > MAX_WAITING) {
            waiting.remove().action().run();
        }
    }

    private void named(Comm comm) {
        Task task = task(comm.tid());
        tasks.put(
                comm.tid(),
                new Task(comm.name(), comm.exec() ? null : task.exe(), task.kernelThread() && !comm.exec()));
    }

    /** An older process may have run another program since its fork, so it inherits none. */
    private void forked(TaskChange fork, boolean old) {
        Task parent = task(fork.parentTid());
        Task root = task(IdleTask.KTHREADD_PID);
        boolean kernelThread = fork.parentPid() == IdleTask.KTHREADD_PID && IdleTask.KTHREADD.equals(root.comm());
        tasks.put(fork.tid(), new Task(parent.comm(), old ? null : parent.exe(), kernelThread));
    }

    /** A program's own code is the first that it maps. */
    private void mapped(Mmap mapping) {
        Task task = tasks.get(mapping.pid());
        if (task != null
                && task.exe() == null
                && mapping.path().startsWith("/")
                && !mapping.path().startsWith("//")) {
            tasks.put(mapping.pid(), new Task(task.comm(), mapping.path(), false));
        }
    }

    /** Thread 0 may be any that is outside perf's pid namespace. */
    private Task task(int tid) {
        return tid == 0 ? UNKNOWN : Objects.requireNonNullElse(tasks.get(tid), UNKNOWN);
    }

    private void publish(int pid, int tid, long timeNs) {
        Task thread = task(tid);
        String exe = task(pid).exe();
        ProcessIdentity identity =
                new ProcessIdentity(pid, tid, thread.comm(), exe, null, null, thread.kernelThread(), false);
        if (!identity.equals(published.put(tid, identity))) {
            batcher.note(RecordStream.CHANGES, timeNs, identity);
        }
        if (published.size() > MAX_PUBLISHED) {
            published.clear();
        }
    }
}
