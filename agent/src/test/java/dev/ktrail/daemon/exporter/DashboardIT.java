package dev.ktrail.daemon.exporter;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.testing.Await;
import dev.ktrail.testing.Command;
import dev.ktrail.testing.Json;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Programs;
import dev.ktrail.testing.Running;
import dev.ktrail.testing.Scrape;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The dashboard's queries, in a real Prometheus that scrapes a real recorder. */
@Tag("server")
class DashboardIT {
    /** These are absent unless the kernel lists its hooks, has kcore, or has a livepatch. */
    private static final List<String> DEPEND_ON_THE_KERNEL = List.of(
            "ktrail_hooks",
            "ktrail_ftrace_trampolines",
            "ktrail_ftrace_enabled",
            "ktrail_unexpected_hooks",
            "ktrail_unexplained_text_bytes",
            "ktrail_hidden_modules",
            "ktrail_verified_bytes",
            "ktrail_last_verify_timestamp_seconds",
            "ktrail_livepatch_enabled",
            "ktrail_livepatch_replaced",
            "ktrail_livepatch_in_transition");

    @TempDir
    private Path folder;

    @Test
    void everyQueryIsAcceptedAndAnsweredWhereItsMetricIsKnown() throws IOException {
        Path program = Programs.compileC("ops/calls.c");
        Path config = Files.writeString(folder.resolve("ktrail.yaml"), """
                store: rec
                listen: 0
                expected_hooks: []
                expected_modules: []
                probes: ["uprobe:%1$s:nap", "uretprobe:%1$s:nap"]
                """.formatted(program));
        try (Running recorder = Ktrail.start("record", "--config", config).awaitRecording();
                Running _ = Command.of(program, "nap", 1_000_000).start();
                Running prometheus = prometheus(Scrape.port(recorder))) {
            int port = Integer.parseInt(prometheus.awaitStderr("Listening on").replaceAll(".*:(\\d+).*", "$1"));
            prometheus.awaitStderr("ready to receive web requests");
            List<String> queries = queries();
            assertThat(queries).hasSizeGreaterThan(20);
            for (String query : queries) {
                boolean mayBeEmpty = matches("ktrail_\\w+", query).stream().anyMatch(DEPEND_ON_THE_KERNEL::contains);
                Await.until("a number from " + query, () -> {
                    List<Map<String, Object>> series = ask(port, query);
                    return mayBeEmpty
                            || (!series.isEmpty() && !series.toString().contains("NaN"));
                });
            }

            String scrape = Scrape.metrics(Scrape.port(recorder)).linted().text();
            List<String> known = new ArrayList<>(matches("(?<=# TYPE )\\w+", scrape));
            known.addAll(DEPEND_ON_THE_KERNEL);
            assertThat(matches("(?<=\\| `)(ktrail|process|jvm)_\\w+", read("docs/metrics.md")))
                    .hasSameElementsAs(known);
            assertThat(matches("ktrail_(?!ship_)\\w+", read("agent/packaging/alerts.yaml")))
                    .isSubsetOf(known);
        }
    }

    private Running prometheus(int target) throws IOException {
        Files.writeString(folder.resolve("prometheus.yml"), """
                global: {scrape_interval: 1s}
                scrape_configs: [{job_name: any, static_configs: [{targets: ["127.0.0.1:%d"]}]}]
                """.formatted(target));
        return Command.of(
                        "prometheus",
                        "--config.file=prometheus.yml",
                        "--storage.tsdb.path=tsdb",
                        "--web.listen-address=127.0.0.1:0")
                .in(folder)
                .start();
    }

    private static List<Map<String, Object>> ask(int port, String query) {
        Scrape answer = Scrape.get(port, "/api/v1/query?query=" + URLEncoder.encode(query, StandardCharsets.UTF_8));
        assertThat(answer.status()).as("%s gave %s", query, answer.text()).isEqualTo(200);
        return Json.maps(Json.map(Json.object(answer.text()).get("data")).get("result"));
    }

    /** With Grafana's variables filled in as it would for "All". */
    static List<String> queries() throws IOException {
        Map<String, Object> dashboard = Json.object(read("agent/packaging/dashboard.json"));
        List<String> queries = new ArrayList<>();
        for (Map<String, Object> panel : Json.maps(dashboard.get("panels"))) {
            if (!"row".equals(panel.get("type"))) {
                Json.maps(panel.get("targets")).forEach(target -> queries.add((String) target.get("expr")));
            }
        }
        for (Map<String, Object> variable :
                Json.maps(Json.map(dashboard.get("templating")).get("list"))) {
            if ("query".equals(variable.get("type"))) {
                queries.add(((String) variable.get("query")).replaceFirst("label_values\\((.*), \\w+\\)", "$1"));
            }
        }
        queries.replaceAll(
                query -> query.replaceAll("\\$(job|instance)", ".*").replaceAll("\\$__(rate_interval|range)", "5m"));
        return queries;
    }

    static List<String> matches(String pattern, String text) {
        return Pattern.compile(pattern)
                .matcher(text)
                .results()
                .map(MatchResult::group)
                .toList();
    }

    static String read(String file) throws IOException {
        return Files.readString(Ktrail.root().resolve(file));
    }
}
