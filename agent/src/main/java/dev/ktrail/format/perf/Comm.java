package dev.ktrail.format.perf;

/** PERF_RECORD_COMM: a thread got a new name, by exec or by request. */
public record Comm(int pid, int tid, String name, boolean exec) {
    private static final int MISC_EXEC = 0x2000;

    public static Comm of(PerfRecord record) {
        return new Comm(
                record.s32(8), record.s32(12), record.string(16, record.bodyEnd()), (record.misc() & MISC_EXEC) != 0);
    }
}
