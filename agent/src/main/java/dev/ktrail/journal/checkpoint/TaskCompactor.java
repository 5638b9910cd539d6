package dev.ktrail.journal.checkpoint;

import dev.ktrail.format.fact.ExistingProcess;
import dev.ktrail.format.perf.Comm;
import dev.ktrail.format.perf.Mmap;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.format.perf.RecordType;
import dev.ktrail.format.perf.TaskChange;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Keeps the records that give each live thread its name and each live process its mappings. Both are inherited, so that
 * includes records of ancestors that are long gone, and the forks in between.
 */
final class TaskCompactor implements Compactor {
    /** Reached only if exits are lost, or on a very large host; the threads named longest ago are then forgotten. */
    private static final int MAX_THREADS = 1 << 17;

    private static final int MAX_MAPPINGS = 4096;
    /** Of forks without an exec or a new name between them. */
    private static final int MAX_GENERATIONS = 64;

    private final LinkedHashMap<Integer, Task> threads = new LinkedHashMap<>();
    private final Map<Integer, AddressSpace> spaces = new HashMap<>();

    /** A thread, and the record that named it followed by the forks that passed the name on. */
    private record Task(int pid, List<Kept> lineage) {}

    /** A process's mappings, and the exec or snapshot that began them followed by the forks that passed them on. */
    private static final class AddressSpace {
        List<Kept> lineage = List.of();
        LinkedHashMap<Long, Kept> mappings = new LinkedHashMap<>();
        /** Whether a relative has the same {@link #mappings}; most children exec before they change any. */
        boolean shared;

        int threads;
    }

    @Override
    public void fold(Kept item) {
        if (item.fact instanceof ExistingProcess process) {
            for (ExistingProcess.Task task : process.tasks()) {
                put(task.tid(), new Task(process.pid(), List.of(item)));
            }
            AddressSpace space = spaces.get(process.pid());
            if (space != null) {
                space.lineage = extended(space.lineage, item);
            }
        } else if (item.fact == null) {
            PerfRecord record = item.view();
            switch (record.type()) {
                case RecordType.COMM -> named(item, Comm.of(record));
                case RecordType.FORK -> forked(item, TaskChange.of(record));
                case RecordType.MMAP, RecordType.MMAP2 -> mapped(item, Mmap.of(record));
                case RecordType.EXIT -> remove(TaskChange.of(record).tid());
                default -> {}
            }
        }
    }

    @Override
    public void collect(Set<Kept> into) {
        for (Task task : threads.values()) {
            into.addAll(task.lineage);
        }
        for (AddressSpace space : spaces.values()) {
            into.addAll(space.lineage);
            into.addAll(space.mappings.values());
        }
    }

    private void named(Kept item, Comm comm) {
        AddressSpace space = put(comm.tid(), new Task(comm.pid(), List.of(item)));
        if (comm.exec()) {
            space.lineage = List.of(item);
            space.mappings = new LinkedHashMap<>();
            space.shared = false;
        }
    }

    private void forked(Kept item, TaskChange fork) {
        Task parent = threads.get(fork.parentTid());
        AddressSpace inherited = spaces.get(fork.parentPid());
        AddressSpace space =
                put(fork.tid(), new Task(fork.pid(), extended(parent == null ? List.of() : parent.lineage, item)));
        if (fork.pid() != fork.parentPid() && inherited != null) {
            space.lineage = extended(inherited.lineage, item);
            space.mappings = inherited.mappings;
            space.shared = inherited.shared = true;
        }
    }

    private void mapped(Kept item, Mmap mmap) {
        AddressSpace space = spaces.get(mmap.pid());
        if (space == null) {
            space = put(mmap.tid(), new Task(mmap.pid(), List.of()));
        }
        if (space.shared) {
            space.mappings = new LinkedHashMap<>(space.mappings);
            space.shared = false;
        }
        // A shorter mapping at the same address leaves the rest of the older one in place.
        space.mappings.putLast(mmap.address() ^ Long.reverse(mmap.length()), item);
        if (space.mappings.size() > MAX_MAPPINGS) {
            space.mappings.pollFirstEntry();
        }
    }

    private AddressSpace put(int tid, Task task) {
        AddressSpace space = spaces.computeIfAbsent(task.pid, pid -> new AddressSpace());
        space.threads++;
        remove(tid);
        threads.put(tid, task);
        if (threads.size() > MAX_THREADS) {
            remove(threads.firstEntry().getKey());
        }
        return space;
    }

    private void remove(int tid) {
        Task task = threads.remove(tid);
        AddressSpace space = task == null ? null : spaces.get(task.pid);
        if (task != null && space != null && --space.threads == 0) {
            spaces.remove(task.pid);
        }
    }

    private static List<Kept> extended(List<Kept> lineage, Kept item) {
        List<Kept> longer = new ArrayList<>(lineage.size() < MAX_GENERATIONS ? lineage : List.of());
        longer.add(item);
        return longer;
    }
}
