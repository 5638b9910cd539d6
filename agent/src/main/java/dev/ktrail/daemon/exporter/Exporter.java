package dev.ktrail.daemon.exporter;

import dev.ktrail.daemon.Recorder;
import dev.ktrail.daemon.Status;
import dev.ktrail.output.metrics.CallLatencies;
import dev.ktrail.output.metrics.Endpoint;
import dev.ktrail.output.metrics.ListenAddress;
import dev.ktrail.output.metrics.Metrics;
import java.util.ArrayList;
import java.util.List;

/** Serves a recorder's metrics and readiness. Requests only read snapshots, so they cannot hold the recorder up. */
public final class Exporter {
    private Exporter() {}

    /** Call before the recorder runs: a busy port then fails the start with nothing attached. */
    public static Endpoint open(ListenAddress address, Recorder recorder, Metrics metrics) {
        CallLatencies latencies = new CallLatencies(metrics);
        recorder.listenToCalls(latencies::listener);
        RecorderReadings.bind(metrics.of(recorder::status), latencies);
        return Endpoint.open(address, metrics, () -> obstacles(recorder.status()));
    }

    private static List<String> obstacles(Status status) {
        List<String> obstacles = new ArrayList<>(status.obstacles());
        if (!status.capturing()) {
            obstacles.add("capture is not running");
        }
        if (Boolean.FALSE.equals(status.storeUp())) {
            obstacles.add("the recording is not being written");
        }
        return obstacles;
    }
}
