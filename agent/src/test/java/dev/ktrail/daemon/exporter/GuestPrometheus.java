package dev.ktrail.daemon.exporter;

import dev.ktrail.testing.Guest;
import dev.ktrail.testing.Json;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Running;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** A Prometheus in a guest that scrapes one port of its loopback, with the packaged alert rules. */
final class GuestPrometheus implements AutoCloseable {
    private static final String ADDRESS = "127.0.0.1:19090";

    private final Guest guest;
    private final Running server;

    GuestPrometheus(Guest guest, int targetPort) {
        this.guest = guest;
        this.server =
                guest.start("""
                cat > prometheus.yaml <<END
                global: {scrape_interval: 2s, evaluation_interval: 2s}
                rule_files: ["%s"]
                scrape_configs: [{job_name: any, static_configs: [{targets: ["127.0.0.1:%d"]}]}]
                END
                exec prometheus --config.file=prometheus.yaml --storage.tsdb.path=tsdb --web.listen-address=%s
                """.formatted(Ktrail.root().resolve("agent/packaging/alerts.yaml"), targetPort, ADDRESS));
    }

    /** Each query's series, as the API gives them. A query that Prometheus rejects fails the test. */
    Map<String, List<Map<String, Object>>> query(List<String> queries) {
        server.awaitStderr("ready to receive web requests");
        String requests = queries.stream()
                .map(query -> Guest.quote(
                        "-sS", "-w", "\\n", "--data-urlencode", "query=" + query, ADDRESS + "/api/v1/query"))
                .collect(Collectors.joining(" --next "));
        List<Map<String, Object>> answers = Json.lines(guest.sh("curl " + requests));
        Map<String, List<Map<String, Object>>> results = new LinkedHashMap<>();
        for (int i = 0; i < queries.size(); i++) {
            if (!"success".equals(answers.get(i).get("status"))) {
                throw new AssertionError(queries.get(i) + " gave " + answers.get(i));
            }
            results.put(
                    queries.get(i),
                    Json.maps(Json.map(answers.get(i).get("data")).get("result")));
        }
        return results;
    }

    @Override
    public void close() {
        server.close();
    }
}
