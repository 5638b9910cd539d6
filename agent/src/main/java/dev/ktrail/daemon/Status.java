package dev.ktrail.daemon;

import dev.ktrail.daemon.probes.ProbeStatus;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.Gap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A recorder's counters and gauges at one moment.
 *
 * @param capturing whether every event is live, the drain has turned lately, and the live decoder has not failed
 * @param records by {@link dev.ktrail.format.perf.RecordType#label}
 * @param features null where it could not be determined
 */
public record Status(
        boolean capturing,
        boolean storeUp,
        long journalBytes,
        int uncoveredCpus,
        Map<String, Long> records,
        Map<Loss, Long> lost,
        List<ProbeStatus> probes,
        Map<String, @Nullable Boolean> features) {

    /** A way to lose records. */
    public record Loss(RecordStream stream, Gap.Reason reason) {}
}
