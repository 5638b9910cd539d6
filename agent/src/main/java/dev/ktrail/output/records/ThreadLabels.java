package dev.ktrail.output.records;

import dev.ktrail.decode.Context;
import dev.ktrail.format.perf.PerfRecord;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The printed form of where and by whom a record was made, kept for the threads seen lately. */
final class ThreadLabels {
    private static final int SLOTS = 1024;

    /** {@code cpu} is negative if unknown. */
    record Origin(int cpu, int pid, int tid, @Nullable String comm) {}

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Slot(Origin origin, byte[] label) {}

    private final Context context;
    private final Function<Origin, byte[]> render;
    private final @Nullable Slot[] slots = new Slot[SLOTS];

    ThreadLabels(Context context, Function<Origin, byte[]> render) {
        this.context = context;
        this.render = render;
    }

    byte[] of(PerfRecord record) {
        int cpu = context.cpu();
        int pid = record.pid();
        int tid = record.tid();
        String comm = context.processes().comm(tid);
        int index = (tid * 31 + cpu) & (SLOTS - 1);
        Slot slot = slots[index];
        if (slot == null
                || slot.origin.tid != tid
                || slot.origin.pid != pid
                || slot.origin.cpu != cpu
                || !Objects.equals(slot.origin.comm, comm)) {
            Origin origin = new Origin(cpu, pid, tid, comm);
            slot = new Slot(origin, render.apply(origin));
            slots[index] = slot;
        }
        return slot.label;
    }
}
