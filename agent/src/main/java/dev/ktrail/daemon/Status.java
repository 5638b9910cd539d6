package dev.ktrail.daemon;

import dev.ktrail.daemon.probes.ProbeStatus;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.CodeCheck;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.worker.Role;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A recorder's counters and gauges at one moment.
 *
 * @param capturing whether every event is live, and its records are being drained and passed on
 * @param storeUp null until the store has been opened, which follows the first reading of the kernel
 * @param obstacles what is wrong with the workers, a line each
 * @param modelLag null until there is a model
 * @param verifiedWallNs when the latest comparison of the kernel's code began; null before the first
 * @param verified what is being compared; null while nothing is known to be
 * @param records by {@link dev.ktrail.format.perf.RecordType#label}
 * @param features null where it could not be determined
 */
public record Status(
        boolean capturing,
        @Nullable Boolean storeUp,
        Map<Role, Boolean> workers,
        List<String> obstacles,
        @Nullable Duration modelLag,
        @Nullable Long verifiedWallNs,
        @Nullable CodeCheck verified,
        long journalBytes,
        int uncoveredCpus,
        Map<String, Long> records,
        Map<Loss, Long> lost,
        List<ProbeStatus> probes,
        Map<String, @Nullable Boolean> features) {
    static final Status STARTING = new Status(
            false, false, Map.of(), List.of(), null, null, null, 0, 0, Map.of(), Map.of(), List.of(), Map.of());

    /** A mark is four seconds old at most, and a poke's reading follows it within another few. */
    private static final Duration MAX_MODEL_LAG = Duration.ofSeconds(10);

    /** Whether the model's counts are of the present. */
    public boolean modelIsCurrent() {
        return modelLag != null
                && modelLag.compareTo(MAX_MODEL_LAG) <= 0
                && workers.getOrDefault(Role.MODEL, true)
                && workers.getOrDefault(Role.INVENTORY, true);
    }

    /** A way to lose records. */
    public record Loss(RecordStream stream, Gap.Reason reason) {}
}
