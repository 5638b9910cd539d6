package dev.ktrail.capture;

import dev.ktrail.format.RecordStream;
import dev.ktrail.format.perf.RecordType;
import java.util.concurrent.atomic.AtomicLongArray;

/** What the drain has taken from the rings. Any thread may read it. */
public final class CaptureCounters {
    /** Larger type numbers are counted under 0, which the kernel does not use. */
    public static final int RECORD_TYPES = 32;

    private final AtomicLongArray records = new AtomicLongArray(RECORD_TYPES + 1);

    /** The records of a {@link RecordType} that were meant for the recording. */
    public long records(int type) {
        return records.get(type);
    }

    /** Hits of the module tracepoints, which are samples to the kernel and not among {@link #records}. */
    public long moduleEvents() {
        return records.get(RECORD_TYPES);
    }

    /** Only the drain counts, so no atomic update is needed. */
    void count(RecordStream stream, int type, int count) {
        boolean moduleEvent = stream == RecordStream.CHANGES && type == RecordType.SAMPLE;
        int slot = moduleEvent ? RECORD_TYPES : type >= 0 && type < RECORD_TYPES ? type : 0;
        records.lazySet(slot, records.get(slot) + count);
    }
}
