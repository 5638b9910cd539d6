package dev.ktrail.daemon;

import dev.ktrail.daemon.config.Config;
import dev.ktrail.daemon.probes.ProbeOptions;
import dev.ktrail.format.fact.HostRules;
import dev.ktrail.inventory.Inventory;
import dev.ktrail.journal.Retention;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Everything that a recorder is told. A reload applies {@code probes}, {@code maxRate}, {@code rules}, the store's retention and the
 * intervals; the rest is fixed at the start.
 *
 * @param maxRate hits in a second above which a probe is closed; 0 is no limit
 * @param ringBytes 0 for the default; likewise {@code changeRingBytes}
 * @param duration null to run until stopped
 */
public record Settings(
        Store store,
        List<Config.Probe> probes,
        ProbeOptions probeOptions,
        Subject subject,
        long maxRate,
        int ringBytes,
        int changeRingBytes,
        Inventory.Settings intervals,
        @Nullable Duration duration,
        HostRules rules) {

    /** What to do about a recording that is already there. */
    public enum Existing {
        CONTINUE,
        REFUSE,
        OVERWRITE
    }

    public record Store(
            Path directory,
            Existing existing,
            Retention retention,
            @Nullable String group) {}

    /** Whose probe hits are recorded. At most one part is set; with none, everybody's are. */
    public record Subject(@Nullable Integer pid, @Nullable Path cgroup, List<String> command) {}
}
