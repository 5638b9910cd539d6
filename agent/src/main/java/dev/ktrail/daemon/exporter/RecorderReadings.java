package dev.ktrail.daemon.exporter;

import dev.ktrail.daemon.Status;
import dev.ktrail.daemon.probes.ProbeStatus;
import dev.ktrail.output.metrics.Metric;
import dev.ktrail.output.metrics.ProbeLabel;
import dev.ktrail.output.metrics.Readings;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The metrics of capture, probes and store. */
final class RecorderReadings {
    private static final Metric RECORDS =
            Metric.of("ktrail_records_total", "Records taken from the kernel's rings for the recording.", "type");
    private static final Metric LOST =
            Metric.of("ktrail_lost_records_total", "Records known to be missing from it.", "stream", "reason");
    private static final Metric CAPTURE_UP =
            Metric.of("ktrail_capture_up", "1 while every event is live and the rings are being drained.");
    private static final Metric UNCOVERED =
            Metric.of("ktrail_uncovered_cpus", "Online CPUs whose kernel changes are not being recorded.");
    private static final Metric STORE_UP = Metric.of("ktrail_store_up", "1 while the recording can be written.");
    private static final Metric JOURNAL = Metric.of("ktrail_journal_bytes", "Disk space that the recording takes.");
    private static final Metric FEATURE =
            Metric.of("ktrail_feature_available", "Whether the kernel has and allows a feature.", "feature");
    private static final Metric ATTACHED =
            Metric.of("ktrail_probe_attached", "1 while the probe is in place.", "probe");
    private static final Metric PAUSED =
            Metric.of("ktrail_probe_paused", "1 while the configuration pauses the probe.", "probe");
    private static final Metric RATE_LIMITED =
            Metric.of("ktrail_probe_rate_limited", "1 while the probe is closed for firing too often.", "probe");
    private static final Metric HITS = Metric.of("ktrail_probe_hits_total", "Hits recorded.", "probe");

    private RecorderReadings() {}

    /** Returns the probes' labels. */
    static Set<String> read(Status status, Readings readings) {
        readings.flag(CAPTURE_UP, status.capturing());
        if (status.records().isEmpty()) {
            // Nothing is open yet, so the rest is unknown.
            return Set.of();
        }
        status.records().forEach((type, count) -> readings.put(RECORDS, count, type));
        status.lost()
                .forEach((loss, count) -> readings.put(
                        LOST, count, loss.stream().label(), loss.reason().label()));
        readings.put(UNCOVERED, status.uncoveredCpus());
        readings.flag(STORE_UP, status.storeUp());
        readings.put(JOURNAL, status.journalBytes());
        status.features().forEach((feature, available) -> readings.flag(FEATURE, available, feature));

        Map<String, ProbeStatus> probes = byLabel(status.probes());
        probes.forEach((label, probe) -> {
            readings.flag(ATTACHED, probe.attached(), label);
            readings.flag(PAUSED, probe.paused(), label);
            readings.flag(RATE_LIMITED, probe.rateLimited(), label);
            readings.put(HITS, probe.hits(), label);
        });
        return probes.keySet();
    }

    /** Probes that differ in their filter alone share a label, which shows the worst of them. */
    private static Map<String, ProbeStatus> byLabel(List<ProbeStatus> probes) {
        Map<String, ProbeStatus> merged = new LinkedHashMap<>();
        for (ProbeStatus probe : probes) {
            merged.merge(
                    ProbeLabel.withoutPid(probe.label()),
                    probe,
                    (one, other) -> new ProbeStatus(
                            one.label(),
                            one.attached() && other.attached(),
                            one.paused() || other.paused(),
                            one.rateLimited() || other.rateLimited(),
                            one.hits() + other.hits()));
        }
        return merged;
    }
}
