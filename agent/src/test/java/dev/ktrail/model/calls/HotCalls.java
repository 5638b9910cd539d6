package dev.ktrail.model.calls;

import dev.ktrail.decode.Runs;
import dev.ktrail.format.Batch;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.EventDefinition;
import dev.ktrail.format.fact.EventDefinition.Argument;
import dev.ktrail.format.fact.EventDefinition.Kind;
import dev.ktrail.format.fact.ValueType;
import dev.ktrail.format.perf.RecordBytes;
import java.util.ArrayList;
import java.util.List;

/** A made-up run with an entry and a return probe on {@code int hot(int a, int b)} in process 7. */
public final class HotCalls {
    private static final long REGS_INTR = 1 << 18;
    private static final int AX = 0;
    private static final int SI = 4;
    private static final int DI = 5;
    private static final int SP = 7;
    private static final long ABI_64 = 2;

    private final List<Batch> batches = new ArrayList<>();

    public HotCalls() {
        List<Argument> arguments =
                List.of(new Argument("a", ValueType.S32, DI, null), new Argument("b", ValueType.S32, SI, null));
        batches.add(Runs.start());
        add(define(1, "uprobe", Kind.UPROBE, arguments, null, 1 << SI | 1 << DI | 1 << SP));
        add(define(2, "uretprobe", Kind.URETPROBE, List.of(), ValueType.S32, 1 << AX | 1 << SP));
    }

    public HotCalls enter(long timeNs, int cpu, int tid, long stackPointer, long a, long b) {
        return hit(cpu, RecordBytes.sample(1, 0x1000, 7, tid, timeNs).u64(ABI_64, b, a, stackPointer));
    }

    /** {@code stackPointer} is that of the entry; the return has popped one slot. */
    public HotCalls leave(long timeNs, int cpu, int tid, long stackPointer, long value) {
        return hit(cpu, RecordBytes.sample(2, 0x2000, 7, tid, timeNs).u64(ABI_64, value, stackPointer + 8));
    }

    public HotCalls add(Batch batch) {
        batches.add(batch);
        return this;
    }

    public List<Batch> batches() {
        return batches;
    }

    private HotCalls hit(int cpu, RecordBytes sample) {
        return add(RecordBytes.batch(RecordStream.SAMPLES, cpu, sample.build()));
    }

    private static Batch define(
            long id, String type, Kind kind, List<Argument> arguments, ValueType returned, long registers) {
        String attr = RecordBytes.attr(REGS_INTR, registers);
        return Runs.note(
                RecordStream.SAMPLES,
                0,
                new EventDefinition(
                        type,
                        type + ":app:hot",
                        kind,
                        "hot",
                        0,
                        "app",
                        arguments,
                        returned,
                        "hot",
                        null,
                        attr,
                        List.of(id)));
    }
}
