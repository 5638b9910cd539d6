package dev.ktrail.daemon.exporter;

import dev.ktrail.daemon.Status;
import dev.ktrail.daemon.probes.ProbeStatus;
import dev.ktrail.output.metrics.CallLatencies;
import dev.ktrail.output.metrics.Meters;
import dev.ktrail.output.metrics.ProbeLabel;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The metrics of capture, probes and store. */
final class RecorderReadings {
    private RecorderReadings() {}

    static void bind(Meters<Status> recorder, CallLatencies latencies) {
        recorder.flag(
                "ktrail_capture_up", "1 while every event is live and the rings are being drained.", Status::capturing);

        // Until something is open, the rest is unknown.
        Meters<Status> open = recorder.when(status -> !status.records().isEmpty());
        open.gauges(
                "ktrail_worker_up",
                "0 while a worker is stalled or dead.",
                List.of("worker"),
                (status, rows) -> status.workers().forEach((role, up) -> rows.flag(up, role.label())));
        open.map(Status::modelLag)
                .gauge(
                        "ktrail_model_lag_seconds",
                        "How far live output and the hook metrics are behind the kernel.",
                        lag -> lag.toNanos() / 1e9);
        open.map(Status::verifiedWallNs)
                .gauge(
                        "ktrail_last_verify_timestamp_seconds",
                        "When kernel text was last compared with the recording.",
                        wallNs -> wallNs / 1e9);
        open.map(Status::verified)
                .gauges(
                        "ktrail_verified_bytes",
                        "Kernel memory that is compared with the vendor's files or the recording.",
                        List.of("region"),
                        (check, rows) -> check.regions()
                                .forEach(part ->
                                        rows.put(part.bytes(), part.region().label())));
        open.gauge(
                "ktrail_uncovered_cpus",
                "Online CPUs whose kernel changes are not being recorded.",
                Status::uncoveredCpus);
        open.flag("ktrail_store_up", "1 while the recording can be written.", Status::storeUp);
        open.gauge("ktrail_journal_bytes", "Disk space that the recording takes.", Status::journalBytes);
        open.counters(
                "ktrail_records_total",
                "Records taken from the kernel's rings for the recording.",
                List.of("type"),
                (status, rows) -> status.records().forEach((type, count) -> rows.put(count, type)));
        open.counters(
                "ktrail_lost_records_total",
                "Records known to be missing from it.",
                List.of("stream", "reason"),
                (status, rows) -> status.lost()
                        .forEach((loss, count) -> rows.put(
                                count, loss.stream().label(), loss.reason().label())));
        open.gauges(
                "ktrail_feature_available",
                "Whether the kernel has and allows a feature.",
                List.of("feature"),
                (status, rows) -> status.features().forEach((feature, available) -> rows.flag(available, feature)));

        bindProbes(open.map(status -> byLabel(status.probes())), latencies);
    }

    private static void bindProbes(Meters<Map<String, ProbeStatus>> probes, CallLatencies latencies) {
        List<String> labels = List.of("probe");
        probes.gauges(
                "ktrail_probe_attached",
                "1 while the probe is in place.",
                labels,
                (all, rows) -> all.forEach((label, probe) -> rows.flag(probe.attached(), label)));
        probes.gauges(
                "ktrail_probe_paused",
                "1 while the configuration pauses the probe.",
                labels,
                (all, rows) -> all.forEach((label, probe) -> rows.flag(probe.paused(), label)));
        probes.gauges(
                "ktrail_probe_rate_limited",
                "1 while the probe is closed for firing too often.",
                labels,
                (all, rows) -> all.forEach((label, probe) -> rows.flag(probe.rateLimited(), label)));
        probes.counters(
                "ktrail_probe_hits_total",
                "Hits recorded.",
                labels,
                (all, rows) -> all.forEach((label, probe) -> rows.put(probe.hits(), label)));
        probes.onScrape(all -> latencies.retain(all.keySet()));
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
