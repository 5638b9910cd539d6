package dev.ktrail.capture;

import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.linux.Clocks;
import dev.ktrail.linux.ErrnoException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Turns a ring's overflows into gaps.
 *
 * <p>The kernel writes a LOST record only in front of the next record that fits, which may never come. Since Linux 6.0
 * each event also counts its losses, and those counts are the ones used. Reading one interrupts its CPU, so they are
 * read only when the ring has been nearly full.
 */
final class LossLedger {
    private static final int MAX_RECORD_BYTES = 1 << 16;

    private final RecordStream stream;
    private final @Nullable Integer cpu;
    private final List<Feeder> feeders;
    private final boolean kernelCounts;
    private long settledNs = Clocks.monotonicNanos();
    private long lastRecordNs = settledNs;
    private long beforeLostRecordNs = Long.MAX_VALUE;
    private long inLostRecords;
    private int settlementsDue;

    /** The last record's time, if it left the ring so full that later ones may be lost; otherwise 0. */
    private long fullAtNs;

    LossLedger(RecordStream stream, int cpu, List<Feeder> feeders, boolean kernelCounts) {
        this.stream = stream;
        this.cpu = cpu < 0 ? null : cpu;
        this.feeders = feeders;
        this.kernelCounts = kernelCounts;
    }

    void sawRecordAt(long timeNs) {
        lastRecordNs = timeNs;
    }

    void sawLostRecord(long count) {
        inLostRecords += count;
        beforeLostRecordNs = Math.min(beforeLostRecordNs, lastRecordNs);
        settlementsDue = Math.max(settlementsDue, 1);
    }

    /** Takes the most that the ring held while it was being read. */
    void sawFill(long bytes, int capacity) {
        fullAtNs = bytes > capacity - Math.min(MAX_RECORD_BYTES, capacity / 4) ? lastRecordNs : 0;
        if (bytes > capacity - MAX_RECORD_BYTES) {
            // A writer that saw the old tail may count its loss just after the first look.
            settlementsDue = 2;
        }
    }

    boolean due() {
        return settlementsDue > 0;
    }

    /**
     * Reports what was lost since the last call.
     *
     * @param last whether no LOST record will be read after this
     */
    void settle(boolean last, Consumer<Gap> gaps) throws ErrnoException {
        long fromNs = Math.max(settledNs, Math.min(lastRecordNs, beforeLostRecordNs));
        settledNs = Clocks.monotonicNanos();
        if (kernelCounts) {
            settleByCounters(fromNs, gaps);
        } else if (inLostRecords > 0) {
            gaps.accept(gap(null, inLostRecords, beforeLostRecordNs));
        } else if (last && fullAtNs != 0) {
            gaps.accept(gap(null, null, fullAtNs));
        }
        inLostRecords = 0;
        beforeLostRecordNs = Long.MAX_VALUE;
        settlementsDue = Math.max(0, settlementsDue - 1);
    }

    private void settleByCounters(long fromNs, Consumer<Gap> gaps) throws ErrnoException {
        Map<@Nullable Hits, Long> byProbe = null;
        for (int i = 0; i < feeders.size(); i++) {
            Feeder feeder = feeders.get(i);
            long lost = feeder.newlyLost();
            if (lost > 0) {
                byProbe = byProbe == null ? new LinkedHashMap<>() : byProbe;
                byProbe.put(feeder.hits, byProbe.getOrDefault(feeder.hits, 0L) + lost);
            }
        }
        if (byProbe == null) {
            return;
        }
        settledNs = Clocks.monotonicNanos();
        for (Map.Entry<@Nullable Hits, Long> entry : byProbe.entrySet()) {
            Hits hits = entry.getKey();
            if (hits != null) {
                hits.lost(entry.getValue(), fromNs, settledNs);
            }
            gaps.accept(gap(hits == null ? null : hits.probe(), entry.getValue(), fromNs));
        }
    }

    private Gap gap(@Nullable String probe, @Nullable Long count, long fromNs) {
        return new Gap(Gap.Reason.RING_FULL, stream, cpu, probe, count, fromNs, settledNs);
    }
}
