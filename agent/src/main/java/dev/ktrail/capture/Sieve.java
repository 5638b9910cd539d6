package dev.ktrail.capture;

import dev.ktrail.capture.process.Scope;
import dev.ktrail.capture.process.TaskHistory;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.format.perf.RecordType;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Decides, record by record and without allocating, what belongs in the recording. The drain's lock guards it. */
final class Sieve {
    /** Where COMM, FORK, EXIT and MMAP name their process. The trailer names whoever was running. */
    private static final int SUBJECT_PID = 8;

    private final int ownPid;
    private final @Nullable Scope scope;
    private final TaskHistory history;
    private boolean storingTasks;

    /** @param scope null if every process is covered, or if the kernel does the choosing */
    Sieve(int ownPid, @Nullable Scope scope, TaskHistory history) {
        this.ownPid = ownPid;
        this.scope = scope;
        this.history = history;
    }

    /** Task records serve to name samples, so they are stored only while there are probes. */
    void storeTasks(boolean store) {
        storingTasks = store;
    }

    boolean stores(RecordStream stream) {
        return stream != RecordStream.TASKS || storingTasks;
    }

    /** Also remembers the record, which is well formed and lies at {@code offset} of {@code span}. */
    boolean keepsTask(Ring ring, PerfRecord record, ByteBuffer span, int offset) {
        int type = record.type();
        if (type == RecordType.COMM || type == RecordType.FORK || type == RecordType.MMAP2) {
            history.add(record.s32(SUBJECT_PID), span, offset, record.size());
        } else if (type != RecordType.EXIT) {
            return storingTasks;
        }
        return storingTasks && inScope(ring.feeder(record.id()), record.s32(SUBJECT_PID), record.timeNs());
    }

    /** The time before which later samples of one event and process are bound to be judged as the one at {@code timeNs}. */
    long sameVerdictUntil(@Nullable Feeder feeder, int pid, long timeNs) {
        if (feeder != null && feeder.mayEcho()) {
            return timeNs;
        }
        long secondEndNs = Hits.endOfSecond(timeNs);
        return scope == null ? secondEndNs : Math.min(secondEndNs, scope.nextChange(pid, timeNs));
    }

    /** Judges {@code count} samples in a row by the first. */
    boolean keepsSamples(@Nullable Feeder feeder, int pid, int tid, long timeNs, int count) {
        if (pid == ownPid || (feeder != null && feeder.isEcho(tid, timeNs))) {
            return false;
        }
        boolean kept = inScope(feeder, pid, timeNs);
        Hits hits = feeder == null ? null : feeder.hits;
        if (hits != null) {
            hits.fired(timeNs, count);
            if (kept) {
                hits.record(count);
            }
        }
        return kept;
    }

    private boolean inScope(@Nullable Feeder feeder, int pid, long timeNs) {
        return scope == null || (feeder != null && !feeder.cpuWide) || scope.contains(pid, timeNs);
    }
}
