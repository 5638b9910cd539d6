package dev.ktrail.format.perf;

/** PERF_RECORD_FORK or PERF_RECORD_EXIT, which share a layout. */
public record TaskChange(int pid, int parentPid, int tid, int parentTid) {

    public static TaskChange of(PerfRecord record) {
        return new TaskChange(record.s32(8), record.s32(12), record.s32(16), record.s32(20));
    }
}
