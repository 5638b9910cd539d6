package dev.ktrail.format.perf;

/** PERF_RECORD_LOST or PERF_RECORD_LOST_SAMPLES. Its time and id are those of the next record that fitted. */
public record Lost(long count) {

    public static Lost of(PerfRecord record) {
        return new Lost(record.u64(record.type() == RecordType.LOST ? 16 : 8));
    }
}
