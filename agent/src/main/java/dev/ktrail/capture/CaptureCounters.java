package dev.ktrail.capture;

import java.util.concurrent.atomic.AtomicLongArray;

/** What the drain has taken from the rings. Any thread may read it. */
public final class CaptureCounters {
    /** Larger type numbers are counted under 0, which the kernel does not use. */
    public static final int RECORD_TYPES = 32;

    private final AtomicLongArray records = new AtomicLongArray(RECORD_TYPES);

    /** The records of a {@link dev.ktrail.format.perf.RecordType} that were meant for the recording. */
    public long records(int type) {
        return records.get(type);
    }

    /** Only the drain counts, so no atomic update is needed. */
    void count(int type, int count) {
        int slot = type >= 0 && type < RECORD_TYPES ? type : 0;
        records.lazySet(slot, records.get(slot) + count);
    }
}
