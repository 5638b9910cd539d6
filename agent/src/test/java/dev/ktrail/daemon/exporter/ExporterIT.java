package dev.ktrail.daemon.exporter;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.testing.Await;
import dev.ktrail.testing.Command;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Programs;
import dev.ktrail.testing.Running;
import dev.ktrail.testing.Scrape;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ExporterIT {
    private final Path program = Programs.compileC("ops/calls.c");

    @TempDir
    private Path folder;

    @Test
    void countsHitsAndLatencyBesideAStuckScraper() throws IOException {
        String entry = "uprobe:" + program + ":nap";
        String exit = "uretprobe:" + program + ":nap";
        try (Running recorder = record("-e", entry + "(value:s64)", "-e", exit);
                Socket stuck = new Socket(InetAddress.getLoopbackAddress(), Scrape.port(recorder))) {
            int port = stuck.getPort();
            stuck.getOutputStream().write("GET /metr".getBytes(US_ASCII));
            Command.of(program, "nap", 25).run().ok();

            String latency = "ktrail_probe_latency_seconds_%s{probe=\"" + exit + "\"%s}";
            Scrape scrape = Scrape.await(port, latency.formatted("count", ""), 25);
            Map<String, Double> series = scrape.series();
            assertThat(series)
                    .containsEntry("ktrail_probe_hits_total{probe=\"" + entry + "\"}", 25.0)
                    .containsEntry("ktrail_probe_attached{probe=\"" + entry + "\"}", 1.0)
                    .containsEntry("ktrail_probe_paused{probe=\"" + entry + "\"}", 0.0)
                    .containsEntry(latency.formatted("bucket", ",le=\"0.0025\""), 0.0)
                    .containsEntry("ktrail_records_total{type=\"sample\"}", 50.0)
                    .containsEntry("ktrail_lost_records_total{reason=\"ring_full\",stream=\"samples\"}", 0.0)
                    .containsEntry("ktrail_feature_available{feature=\"ksymbol\"}", 1.0)
                    .containsEntry("ktrail_uncovered_cpus", 0.0)
                    .containsEntry("ktrail_store_up", 1.0)
                    .containsEntry("ktrail_capture_up", 1.0)
                    .doesNotContainKey("ktrail_unexpected_hooks");
            assertThat(series.get(latency.formatted("sum", ""))).isGreaterThan(25 * 0.003);
            assertThat(series.get("ktrail_journal_bytes")).isPositive();
            assertThat(series.containsKey("ktrail_unexplained_text_bytes"))
                    .as("unexplained bytes are known only with kcore")
                    .isEqualTo(series.get("ktrail_feature_available{feature=\"kcore\"}") == 1);
            recorder.stop().ok();
        }
    }

    @Test
    void lossIsCountedExactly() {
        String probe = "uprobe:" + program + ":first";
        try (Running recorder = record("-e", probe, "--ring-size", "4K", "--max-rate", 0)) {
            int port = Scrape.port(recorder);
            recorder.signal("STOP");
            Command.of(program, "first", 5000).run().ok();
            recorder.signal("CONT");
            Await.until("stored and lost to add up", () -> {
                Map<String, Double> series = Scrape.metrics(port).series();
                double lost = series.get("ktrail_lost_records_total{reason=\"ring_full\",stream=\"samples\"}");
                return lost > 0 && lost + series.get("ktrail_probe_hits_total{probe=\"" + probe + "\"}") == 5000;
            });
        }
    }

    @Test
    void isNotReadyWhileTheStoreIsGone() throws IOException {
        try (Running recorder = record("-e", "uprobe:" + program + ":first")) {
            int port = Scrape.port(recorder);
            assertThat(Scrape.get(port, "/readyz").status()).isEqualTo(200);

            // A file in its place, or the recorder would just make the directory again.
            recorder.signal("STOP");
            Command.shell("mv rec away; touch rec").in(folder).run().ok();
            recorder.signal("CONT");
            Command.of(program, "first", 1).run().ok();
            Scrape.await(port, "ktrail_store_up", 0);
            assertThat(Scrape.get(port, "/readyz"))
                    .isEqualTo(new Scrape(503, "not ready: the recording is not being written\n"));
            assertThat(Scrape.get(port, "/healthz").status()).isEqualTo(200);

            Files.delete(folder.resolve("rec"));
            Await.until("readiness", () -> Scrape.get(port, "/readyz").status() == 200);
        }
    }

    @Test
    void aBusyPortFailsTheStartAndLeavesNothing() throws IOException {
        try (ServerSocket busy = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            String address = "127.0.0.1:" + busy.getLocalPort();
            assertThat(Ktrail.run("record", "-o", folder.resolve("rec"), "--listen", address)
                            .expect(1)
                            .stderr())
                    .startsWith("ktrail: cannot listen on " + address)
                    .hasLineCount(1);
            assertThat(folder).isEmptyDirectory();
        }
    }

    private Running record(Object... args) {
        return Ktrail.start("record", "-o", folder.resolve("rec"), "--listen", "127.0.0.1:0", args)
                .awaitRecording();
    }
}
