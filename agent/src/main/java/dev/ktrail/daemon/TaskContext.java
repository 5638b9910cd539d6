package dev.ktrail.daemon;

import dev.ktrail.format.Batch;
import dev.ktrail.format.BatchSink;
import dev.ktrail.format.FactSink;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.ExistingProcess;
import dev.ktrail.format.perf.Mmap;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.format.perf.RecordType;
import dev.ktrail.linux.Proc;
import dev.ktrail.linux.Self;
import dev.ktrail.probe.UserSymbolStore;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Records what samples need besides task records: the processes that are older, and the symbols for user stacks. */
final class TaskContext {
    private final @Nullable UserSymbolStore symbols;

    /** The last mark that the writer passed on. */
    private long markNs;

    TaskContext(boolean stacks) {
        symbols = stacks ? new UserSymbolStore() : null;
    }

    /** Describes running processes as of the hold's time; task records that raced with the reading then correct it. */
    void describe(BitSet pids, FactSink.Hold hold) {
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
