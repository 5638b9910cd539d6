package dev.ktrail.model.calls;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.Event;
import dev.ktrail.decode.Listener;
import dev.ktrail.decode.PerEvent;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.perf.PerfRecord;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;

/** Each probe's hits over time, in a fixed number of buckets that widen as the time grows. */
public final class HitRates implements Listener {
    public static final int BUCKETS = 1024;
    private static final int MAX_PROBES = 256;
    /** About a microsecond. */
    private static final int FIRST_SHIFT = 10;

    private final Context context;
    private final TimeRange range;
    private final Map<String, long[]> byProbe = new LinkedHashMap<>();
    private final long[] beyondLimit = new long[BUCKETS];
    private final PerEvent<long[]> byEvent = new PerEvent<>(this::bucketsOf);
    private boolean started;
    private long fromWallNs;
    private int shift = FIRST_SHIFT;

    public HitRates(Context context, TimeRange range) {
        this.context = context;
        this.range = range;
    }

    /** The start of the first bucket, which is the first hit. */
    public long fromWallNs() {
        return fromWallNs;
    }

    public long bucketNs() {
        return 1L << shift;
    }

    /** By probe as typed, for the first {@value #MAX_PROBES} that were hit. */
    public Map<String, long[]> counts() {
        return Collections.unmodifiableMap(byProbe);
    }

    @Override
    public void record(PerfRecord record) {
        Event event = SampleListener.isHit(record, context) ? context.events().byId(record.id()) : null;
        long wallNs = context.wallNs(record.timeNs());
        if (event == null || !range.contains(wallNs)) {
            return;
        }
        if (!started) {
            started = true;
            fromWallNs = wallNs;
        }
        // The wall clock may have been set back.
        long elapsedNs = Math.max(0, wallNs - fromWallNs);
        while (elapsedNs >> shift >= BUCKETS) {
            shift++;
            byProbe.values().forEach(HitRates::widen);
        }
        byEvent.get(event)[(int) (elapsedNs >> shift)]++;
    }

    private long[] bucketsOf(Event event) {
        String probe = event.definition().probe();
        return byProbe.size() < MAX_PROBES
                ? byProbe.computeIfAbsent(probe, _ -> new long[BUCKETS])
                : byProbe.getOrDefault(probe, beyondLimit);
    }

    private static void widen(long[] buckets) {
        for (int i = 0; i < BUCKETS; i++) {
            buckets[i] = i < BUCKETS / 2 ? buckets[2 * i] + buckets[2 * i + 1] : 0;
        }
    }
}
