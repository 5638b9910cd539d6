package dev.ktrail.decode;

import dev.ktrail.format.Recent;
import dev.ktrail.format.fact.ExistingProcess;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.ProcessIdentity;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.format.perf.Comm;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.format.perf.RecordType;
import dev.ktrail.format.perf.TaskChange;
import org.jspecify.annotations.Nullable;

/**
 * Who each thread is at the decoder's present time. The idle task never execs, forks or exits. If thread 0 does, it stands
 * for all those outside a pid namespace, and has no name.
 */
public final class Processes implements Listener {
    private static final int MAX_LIVE_THREADS = 1 << 18;
    /** A thread still hits probes, and changes text by closing descriptors, after its EXIT record. */
    private static final int MAX_EXITED_THREADS = 1024;

    /** A recorder repeats a thread's identity before this many others have displaced it. */
    public static final int MAX_IDENTITIES = 8192;

    private final Recent<Integer, String> live = new Recent<>(MAX_LIVE_THREADS);
    private final Recent<Integer, String> exited = new Recent<>(MAX_EXITED_THREADS);
    private final Recent<Integer, ProcessIdentity> identities = new Recent<>(MAX_IDENTITIES);

    /** The latest answer of {@link #comm}, until anything changes: hits come in long runs from one thread. */
    private boolean remembered;

    private int lastTid;
    private @Nullable String lastComm;

    Processes() {}

    /** A thread's name, from any stream. */
    public @Nullable String comm(int tid) {
        if (!remembered || tid != lastTid) {
            lastComm = find(tid);
            lastTid = tid;
            remembered = true;
        }
        return lastComm;
    }

    private @Nullable String find(int tid) {
        String name = live.get(tid);
        if (name == null) {
            name = exited.get(tid);
        }
        if (name == null) {
            ProcessIdentity identity = identities.get(tid);
            return identity == null ? null : identity.comm();
        }
        return name;
    }

    /** The identity of a thread that changed text. It comes from the {@code changes} stream alone. */
    public @Nullable ProcessIdentity identity(int tid) {
        return identities.get(tid);
    }

    @Override
    public void runStarted(RunStarted run) {
        remembered = false;
        live.clear();
        exited.clear();
        identities.clear();
    }

    @Override
    public void record(PerfRecord record) {
        remembered = false;
        switch (record.type()) {
            case RecordType.COMM -> {
                Comm comm = Comm.of(record);
                boolean outsider = comm.tid() == 0 && !comm.name().startsWith(ExistingProcess.Task.IDLE_NAME);
                name(comm.tid(), outsider ? null : comm.name());
            }
            case RecordType.FORK -> forked(TaskChange.of(record));
            case RecordType.EXIT -> {
                int tid = TaskChange.of(record).tid();
                String name = live.remove(tid);
                if (name != null && tid != 0) {
                    exited.put(tid, name);
                }
            }
            default -> {}
        }
    }

    @Override
    public void fact(Fact fact) {
        remembered = false;
        if (fact instanceof ProcessIdentity identity) {
            identities.put(identity.tid(), identity);
            // The id may be reused, by a thread whose task records are out of the recording's scope.
            exited.remove(identity.tid());
        } else if (fact instanceof ExistingProcess process) {
            for (ExistingProcess.Task task : process.tasks()) {
                live.put(task.tid(), task.comm());
            }
        }
    }

    private void forked(TaskChange fork) {
        String name = fork.tid() == 0 || fork.parentTid() == 0 ? null : find(fork.parentTid());
        exited.remove(fork.tid());
        name(fork.tid(), name);
    }

    private void name(int tid, @Nullable String name) {
        if (name == null) {
            live.remove(tid);
        } else {
            live.put(tid, name);
        }
    }
}
