package dev.ktrail.daemon.config;

import dev.ktrail.format.fact.HostRules;
import dev.ktrail.output.metrics.ListenAddress;
import dev.ktrail.probe.ProbeRequest;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a configuration file says, checked. Null means that it does not say. */
public record Config(
        @Nullable Path store,
        @Nullable String group,
        @Nullable Long maxSize,
        @Nullable Duration maxAge,
        @Nullable ListenAddress listen,
        @Nullable Long ringSize,
        @Nullable Long changeRingSize,
        @Nullable Duration reconcileInterval,
        @Nullable Duration verifyInterval,
        @Nullable Long maxRate,
        @Nullable Boolean stacks,
        @Nullable Path cgroup,
        @Nullable Boolean quiet,
        List<Probe> probes,
        HostRules rules) {

    /** Stands in where no file is given. */
    public static final Config NONE = new Config(
            null, null, null, null, null, null, null, null, null, null, null, null, null, List.of(), HostRules.NONE);

    public record Probe(ProbeRequest request, boolean paused) {}
}
