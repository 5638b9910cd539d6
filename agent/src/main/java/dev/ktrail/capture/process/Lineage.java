package dev.ktrail.capture.process;

import dev.ktrail.format.perf.Comm;
import dev.ktrail.format.perf.Mmap;
import dev.ktrail.format.perf.TaskChange;
import dev.ktrail.linux.Proc;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Answers what a process was at some past moment, from its task records and those of its ancestors. */
final class Lineage {
    private static final int MAX_GENERATIONS = 64;

    private final TaskHistory history;

    Lineage(TaskHistory history) {
        this.history = history;
    }

    /**
     * What happened to a thread after a moment, which decides how far /proc still describes it.
     *
     * @param changedNs the next rename, exec or reuse of its id; {@link Long#MAX_VALUE} if there is none
     * @param bornNs its latest fork or exec up to that moment; {@link Long#MIN_VALUE} if none is remembered
     */
    record Fate(long bornNs, long changedNs, boolean execed, boolean replaced) {}

    Fate fate(int pid, int tid, long timeNs) {
        long bornNs = Long.MIN_VALUE;
        long changedNs = Long.MAX_VALUE;
        boolean execed = false;
        boolean replaced = false;
        for (TaskHistory.Entry entry : history.of(pid)) {
            boolean exec = entry.what() instanceof Comm comm && comm.exec();
            boolean fork = entry.what() instanceof TaskChange change && (change.tid() == tid || change.tid() == pid);
            if (entry.timeNs() <= timeNs) {
                bornNs = exec || fork ? entry.timeNs() : bornNs;
            } else if (exec || fork || (entry.what() instanceof Comm comm && comm.tid() == tid)) {
                changedNs = Math.min(changedNs, entry.timeNs());
                execed |= exec;
                replaced |= fork;
            }
        }
        return new Fate(bornNs, changedNs, execed, replaced);
    }

    /** A thread has the last name that it took, or else the one that its parent had at the fork. */
    @Nullable
    String comm(int pid, int tid, long timeNs) {
        for (int generation = 0; generation < MAX_GENERATIONS; generation++) {
            TaskHistory.Entry last = null;
            for (TaskHistory.Entry entry : history.of(pid)) {
                boolean names = (entry.what() instanceof Comm comm && comm.tid() == tid)
                        || (entry.what() instanceof TaskChange fork && fork.tid() == tid);
                last = names && entry.timeNs() <= timeNs ? entry : last;
            }
            if (last == null) {
                return fate(pid, tid, timeNs).changedNs() == Long.MAX_VALUE ? Proc.comm(pid, tid) : null;
            }
            if (last.what() instanceof Comm comm) {
                return comm.name();
            }
            TaskChange fork = (TaskChange) last.what();
            pid = fork.parentPid();
            tid = fork.parentTid();
            timeNs = last.timeNs();
        }
        return null;
    }

    /** The first code that an exec maps is the executable. */
    @Nullable
    String exe(int pid, long timeNs) {
        Image image = image(pid, timeNs);
        if (image.execed()) {
            String path = image.mappings().isEmpty()
                    ? ""
                    : image.mappings().getFirst().path();
            // The kernel writes "//toolong" and the like where it has no path.
            return path.startsWith("/") && !path.startsWith("//") ? path : null;
        }
        Fate fate = fate(image.ancestor(), image.ancestor(), image.ancestorNs());
        return fate.execed() || fate.replaced() ? null : Proc.exe(image.ancestor(), image.ancestor());
    }

    /**
     * The program that a process was running.
     *
     * @param mappings the remembered ones, oldest first, with those inherited through forks
     * @param execed whether they reach back to the exec; if not, {@code ancestor} ran it before memory begins
     */
    private record Image(List<Mmap> mappings, boolean execed, int ancestor, long ancestorNs) {}

    private Image image(int pid, long timeNs) {
        List<Mmap> mappings = new ArrayList<>();
        for (int generation = 0; generation < MAX_GENERATIONS; generation++) {
            List<Mmap> own = new ArrayList<>();
            TaskHistory.Entry birth = null;
            for (TaskHistory.Entry entry : history.of(pid)) {
                if (entry.what() instanceof Mmap mapping) {
                    own.add(mapping);
                } else if (startsImage(entry)) {
                    if (entry.timeNs() > timeNs) {
                        break;
                    }
                    birth = entry;
                    own.clear();
                }
            }
            mappings.addAll(0, own);
            if (birth == null || !(birth.what() instanceof TaskChange fork)) {
                return new Image(mappings, birth != null, pid, timeNs);
            }
            pid = fork.parentPid();
            timeNs = birth.timeNs();
        }
        return new Image(mappings, false, pid, timeNs);
    }

    private static boolean startsImage(TaskHistory.Entry entry) {
        return (entry.what() instanceof Comm comm && comm.exec())
                || (entry.what() instanceof TaskChange fork && fork.pid() == fork.tid());
    }
}
