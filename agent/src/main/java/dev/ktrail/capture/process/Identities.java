package dev.ktrail.capture.process;

import dev.ktrail.format.Batch;
import dev.ktrail.format.BatchSink;
import dev.ktrail.format.Recent;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.ProcessIdentity;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.format.perf.RecordType;
import dev.ktrail.linux.Proc;
import dev.ktrail.linux.Self;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Puts the identity of every thread in a batch of changes ahead of that batch. It reads /proc, which can block, so it
 * runs on the dispatch worker and not on the drain.
 */
public final class Identities implements BatchSink {
    private static final int MAX_REMEMBERED = 1024;

    private record Known(ProcessIdentity identity, long seenNs) {}

    private final BatchSink next;
    private final Lineage lineage;
    private final Runnable catchUp;
    private final int ownPid = Self.pid();
    private final PerfRecord record = new PerfRecord();
    private final Recent<Integer, Known> remembered = new Recent<>(MAX_REMEMBERED);

    /** @param catchUp brings the task history up to the present */
    public Identities(BatchSink next, TaskHistory history, Runnable catchUp) {
        this.next = next;
        this.lineage = new Lineage(history);
        this.catchUp = catchUp;
    }

    @Override
    public void accept(Batch batch) {
        if (batch instanceof Batch.Records records && records.stream() == RecordStream.CHANGES) {
            introduce(records);
        }
        next.accept(batch);
    }

    /** Every batch gets its own, so that it decodes wherever a segment or a reader starts. */
    private void introduce(Batch.Records records) {
        Map<Integer, Long> validUntilNs = new HashMap<>();
        for (int offset = 0; record.moveTo(records.bytes(), offset); offset += record.size()) {
            // Pid 0 is the idle task, or a process outside the recorder's pid namespace.
            if (!record.wellFormed() || record.type() == RecordType.LOST || record.pid() <= 0) {
                continue;
            }
            long timeNs = record.timeNs();
            if (timeNs >= validUntilNs.getOrDefault(record.tid(), Long.MIN_VALUE)) {
                ProcessIdentity present = fromProc(record.pid(), record.tid());
                // Only the records written by now can tell whether what /proc said is newer than the change.
                catchUp.run();
                Lineage.Fate fate = lineage.fate(record.pid(), record.tid(), timeNs);
                validUntilNs.put(record.tid(), fate.changedNs());
                ProcessIdentity then = asOf(timeNs, present, fate);
                next.accept(new Batch.Note(RecordStream.CHANGES, Math.max(timeNs, records.firstNs()), false, then));
            }
        }
    }

    private ProcessIdentity fromProc(int pid, int tid) {
        String exe = Proc.exe(pid, tid);
        Proc.Stat stat = Proc.stat(pid, tid);
        return new ProcessIdentity(
                pid,
                tid,
                stat == null ? null : stat.comm(),
                exe,
                Proc.effectiveUid(pid, tid),
                Proc.cgroup(pid, tid),
                stat != null && stat.kernelThread(),
                pid == ownPid);
    }

    /** Takes each part from /proc if that still applies, else from the task records, else from an earlier look. */
    private ProcessIdentity asOf(long timeNs, ProcessIdentity present, Lineage.Fate fate) {
        int pid = present.pid();
        int tid = present.tid();
        Known known = remembered.get(tid);
        ProcessIdentity earlier = known != null && known.identity().pid() == pid && known.seenNs() >= fate.bornNs()
                ? known.identity()
                : new ProcessIdentity(pid, tid, null, null, null, null, false, false);
        boolean same = !fate.replaced();
        boolean kernelThread = (same && present.kernelThread()) || earlier.kernelThread();
        String comm = fate.changedNs() == Long.MAX_VALUE ? present.comm() : null;
        String exe = same && !fate.execed() ? present.exe() : null;
        ProcessIdentity identity = new ProcessIdentity(
                pid,
                tid,
                comm != null ? comm : either(lineage.comm(pid, tid, timeNs), earlier.comm()),
                exe != null || kernelThread ? exe : either(lineage.exe(pid, timeNs), earlier.exe()),
                either(same ? present.uid() : null, earlier.uid()),
                either(same ? present.cgroup() : null, earlier.cgroup()),
                kernelThread,
                present.own());
        remembered.put(tid, new Known(identity, timeNs));
        return identity;
    }

    private static <T> @Nullable T either(@Nullable T preferred, @Nullable T otherwise) {
        return preferred != null ? preferred : otherwise;
    }
}
