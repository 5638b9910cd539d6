package dev.ktrail.daemon;

import dev.ktrail.capture.Coverage;
import dev.ktrail.format.Batch;
import dev.ktrail.format.BatchSink;
import dev.ktrail.format.FactSink;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.ExistingProcess;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.perf.Mmap;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.format.perf.RecordType;
import dev.ktrail.linux.Clocks;
import dev.ktrail.linux.ErrnoException;
import dev.ktrail.linux.Proc;
import dev.ktrail.linux.Self;
import dev.ktrail.probe.files.UserSymbolStore;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Records what samples need besides task records: the processes that are older, and the symbols for user stacks. */
final class TaskContext {
    private static final long RECOVERY_INTERVAL_NS = TimeUnit.SECONDS.toNanos(5);
    private static final long NEVER = Long.MAX_VALUE;

    private final @Nullable UserSymbolStore symbols;
    private final Coverage coverage;
    private final FactSink facts;
    private final AtomicBoolean recordsLost = new AtomicBoolean();
    private final AtomicLong forksLostSinceNs = new AtomicLong(NEVER);
    private long recoveredNs = Long.MIN_VALUE / 2;

    /** The last mark that the writer passed on. */
    private long markNs;

    TaskContext(boolean stacks, Coverage coverage, FactSink facts) {
        this.symbols = stacks ? new UserSymbolStore(feature -> facts.publish(RecordStream.CHANGES, feature)) : null;
        this.coverage = coverage;
        this.facts = facts;
    }

    /** Hears every gap, on any thread. */
    void gap(Gap gap) {
        Long fromNs = gap.fromNs();
        if (gap.affects(RecordStream.TASKS) && gap.toNs() != null) {
            if (gap.reason() == Gap.Reason.RING_FULL && fromNs != null && coverage.followsProcesses()) {
                forksLostSinceNs.accumulateAndGet(fromNs, Math::min);
            }
            recordsLost.set(true);
        }
    }

    /** After task records were lost, finds the target's processes and their names in /proc again. */
    void recoverFromLoss() throws ErrnoException {
        long nowNs = Clocks.monotonicNanos();
        if (nowNs - recoveredNs > RECOVERY_INTERVAL_NS && recordsLost.getAndSet(false)) {
            recoveredNs = nowNs;
            long sinceNs = forksLostSinceNs.getAndSet(NEVER);
            coverage.resynchronise();
            describeProcesses();
            reportMissedChildren(sinceNs);
        }
    }

    /** For the end of the run, when there will be no recovery. */
    void reportMissedChildren() {
        reportMissedChildren(forksLostSinceNs.getAndSet(NEVER));
    }

    /** A child whose fork was lost has had its hits sieved out as an outsider's, and nobody can say how many. */
    private void reportMissedChildren(long sinceNs) {
        if (sinceNs != NEVER) {
            facts.publish(
                    RecordStream.SAMPLES,
                    new Gap(
                            Gap.Reason.RING_FULL,
                            RecordStream.SAMPLES,
                            null,
                            null,
                            null,
                            sinceNs,
                            Clocks.monotonicNanos()));
        }
    }

    /** Describes running processes as of the moment before; task records that raced with the reading correct it. */
    void describeProcesses() throws ErrnoException {
        try (FactSink.Hold hold = facts.hold()) {
            if (!coverage.followsProcesses() && Self.seesAllProcesses()) {
                hold.publish(RecordStream.TASKS, ExistingProcess.IDLE);
            }
            describe(coverage.processes(), hold);
        }
    }

    private void describe(BitSet pids, FactSink.Hold hold) {
        for (int pid = pids.nextSetBit(0); pid >= 0; pid = pids.nextSetBit(pid + 1)) {
            List<ExistingProcess.Task> tasks = new ArrayList<>();
            for (int tid : Proc.tids(pid)) {
                String comm = Proc.comm(pid, tid);
                if (comm != null) {
                    tasks.add(new ExistingProcess.Task(tid, comm));
                }
            }
            if (!tasks.isEmpty()) {
                List<ExistingProcess.Mapping> mappings = symbols == null || pid == Self.pid()
                        ? List.of()
                        : symbols.storeExisting(pid, table -> hold.publish(RecordStream.TASKS, table));
                hold.publish(RecordStream.TASKS, new ExistingProcess(pid, tasks, mappings));
            }
        }
    }

    /** Puts each newly mapped file's symbols ahead of its mapping. On the writer's thread, no mark can overtake them. */
    BatchSink withSymbols(BatchSink next) {
        UserSymbolStore store = symbols;
        if (store == null) {
            return next;
        }
        PerfRecord record = new PerfRecord();
        return batch -> {
            if (batch instanceof Batch.Records records && records.stream() == RecordStream.TASKS) {
                for (int offset = 0; record.moveTo(records.bytes(), offset); offset += record.size()) {
                    if (record.type() == RecordType.MMAP2 && record.wellFormed()) {
                        // As of the mark: another CPU's batch may yet bring an earlier mapping of the file.
                        store.store(
                                Mmap.of(record),
                                table -> next.accept(new Batch.Note(RecordStream.TASKS, markNs, false, table)));
                    }
                }
            } else if (batch instanceof Batch.Mark mark) {
                markNs = mark.timeNs();
            } else if (batch instanceof Batch.RunStart start) {
                markNs = start.run().monoNs();
            }
            next.accept(batch);
        };
    }
}
