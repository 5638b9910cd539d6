package dev.ktrail.perfdata.convert;

import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.perf.Lost;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.format.perf.RecordType;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Turns what perf says of loss and throttling into gaps. All events share a CPU's ring, so loss affects every stream. */
final class ReportedLoss {
    /** PERF_RECORD_MISC_LOST_SAMPLES_BPF: these samples were filtered out on request. */
    private static final int MISC_FILTERED = 1 << 15;

    private final Batcher batcher;
    /** By CPU plus one, since it may be unknown. */
    private long[] latestNs = new long[1];

    private final Map<Integer, Long> throttledNs = new HashMap<>();
    private long reportedInRings;
    private long reportedAtEnd;

    ReportedLoss(Batcher batcher) {
        this.batcher = batcher;
    }

    /** Hears of every dated record, after {@link #record} has. */
    void passed(Stamp stamp) {
        if (stamp.cpu + 1 >= latestNs.length) {
            latestNs = Arrays.copyOf(latestNs, stamp.cpu + 2);
        }
        latestNs[stamp.cpu + 1] = stamp.timeNs;
    }

    void record(PerfRecord record, Stamp stamp) {
        switch (record.type()) {
            case RecordType.LOST -> {
                long count = Math.max(0, Lost.of(record).count());
                reportedInRings += count;
                lost(null, count, stamp);
            }
            case RecordType.LOST_SAMPLES -> {
                long count = (record.misc() & MISC_FILTERED) == 0
                        ? Math.max(0, Lost.of(record).count())
                        : 0;
                if (!stamp.timed || stamp.synthesised()) {
                    reportedAtEnd += count;
                } else if (count > 0) {
                    lost(RecordStream.SAMPLES, count, stamp);
                }
            }
            case RecordType.THROTTLE -> throttledNs.putIfAbsent(stamp.cpu, stamp.timeNs);
            case RecordType.UNTHROTTLE -> {
                Long fromNs = throttledNs.remove(stamp.cpu);
                if (fromNs != null) {
                    publish(Gap.Reason.RATE_LIMITED, RecordStream.SAMPLES, stamp.cpu, 0, fromNs, stamp.timeNs);
                }
            }
            default -> {}
        }
    }

    /**
     * A ring reports its loss only ahead of a later record. Perf's closing totals repeat all that, and add what no
     * record followed.
     */
    void finish(long endNs) {
        if (reportedAtEnd > reportedInRings) {
            long fromNs = Arrays.stream(latestNs).filter(time -> time > 0).min().orElse(endNs);
            publish(Gap.Reason.RING_FULL, null, -1, reportedAtEnd - reportedInRings, fromNs, endNs);
        }
    }

    private void lost(@Nullable RecordStream stream, long count, Stamp stamp) {
        long previousNs = stamp.cpu + 1 < latestNs.length ? latestNs[stamp.cpu + 1] : 0;
        // With no CPU, the record before may be from another ring, and later.
        Long fromNs = previousNs == 0 ? null : Math.min(previousNs, stamp.timeNs);
        publish(Gap.Reason.RING_FULL, stream, stamp.cpu, count, fromNs, stamp.timeNs);
    }

    private void publish(
            Gap.Reason reason, @Nullable RecordStream stream, int cpu, long count, @Nullable Long fromNs, long toNs) {
        Gap gap = new Gap(reason, stream, cpu < 0 ? null : cpu, null, count == 0 ? null : count, fromNs, toNs);
        batcher.note(RecordStream.CHANGES, toNs, gap);
    }
}
