package dev.ktrail.ship;

import static dev.ktrail.ship.BpfLoads.ids;
import static dev.ktrail.ship.BpfLoads.loaded;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.journal.JournalSettings;
import dev.ktrail.testing.Await;
import dev.ktrail.testing.Command;
import dev.ktrail.testing.Json;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Ports;
import dev.ktrail.testing.Running;
import dev.ktrail.testing.Scrape;
import dev.ktrail.testing.Scratch;
import io.opentelemetry.proto.logs.v1.LogRecord;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("server")
class ShipOtlpIT {
    private static final Path EXAMPLE = Ktrail.root().resolve("examples/format-1");

    private final Path folder = Scratch.directory("otlp");
    private final int port = Ports.free();

    @Test
    void aRealRecordingArrivesOverMutualTlsWithAllThatItsJsonHas() throws IOException, GeneralSecurityException {
        char[] password = KeyPairs.PASSWORD.toCharArray();
        KeyStore keys =
                KeyStore.getInstance(KeyPairs.make(folder.resolve("keys.p12")).toFile(), password);
        Path certificate =
                pem("CERTIFICATE", keys.getCertificate(KeyPairs.ALIAS).getEncoded());
        Path key = pem("PRIVATE KEY", keys.getKey(KeyPairs.ALIAS, password).getEncoded());
        Command ship = ship(EXAMPLE, "https", "--once");

        try (OtlpReceiver receiver = OtlpReceiver.secure(port, tls(keys, password))) {
            assertThat(ship.run().expect(1).stderr())
                    .contains("OTEL_EXPORTER_OTLP_CERTIFICATE")
                    .hasLineCount(1);
            ship.env("OTEL_EXPORTER_OTLP_CERTIFICATE", folder.resolve("none.pem"));
            assertThat(ship.run().expect(2).stderr()).contains("none.pem");
            ship.env("OTEL_EXPORTER_OTLP_CERTIFICATE", certificate)
                    .env("OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE", certificate)
                    .env("OTEL_EXPORTER_OTLP_CLIENT_KEY", key)
                    .env("OTEL_EXPORTER_OTLP_HEADERS", "Authorization=secret%0A");
            assertThat(ship.run().stderr())
                    .contains("OTEL_EXPORTER_OTLP_HEADERS")
                    .doesNotContain("secret");
            ship.env("OTEL_EXPORTER_OTLP_HEADERS", "Authorization=Bearer%20secret")
                    .env("OTEL_RESOURCE_ATTRIBUTES", "team=kernel");
            assertThat(ship.run().ok().stderr()).matches("ktrail: shipped \\d+ messages to https://\\S+\n");

            String json = Ktrail.run("ship", EXAMPLE, "--once", "--to", "-", "--state", folder.resolve("json"))
                    .ok()
                    .stdout();
            List<Map<String, Object>> expected = Json.lines(json);
            expected.forEach(ShipOtlpIT::dropNulls);
            assertThat(receiver.messages()).isNotEmpty().isEqualTo(expected);
            assertThat(receiver.lastHeader("Authorization")).isEqualTo("Bearer secret");
            assertThat(receiver.lastHeader("Content-Type")).isEqualTo("application/x-protobuf");
            assertThat(receiver.resources())
                    .containsOnly(Map.of(
                            "service.name",
                            "ktrail",
                            "host.name",
                            expected.getFirst().get("host"),
                            "team",
                            "kernel"));
            for (int index = 0; index < expected.size(); index++) {
                assertHeaderFields(receiver.records().get(index), expected.get(index));
            }
        }
    }

    @Test
    void aReceiverThatIsDownOrRefusesAndAKilledShipperLoseNothing() throws IOException {
        Path rec = folder.resolve("rec");
        try (BpfLoads run = new BpfLoads(JournalSettings.of(rec), "db-1", "boot", 1);
                Running shipper = ship(rec, "http", "--listen", "0").start()) {
            run.load(50);
            shipper.awaitStderr("cannot connect");
            assertThat(Scrape.metrics(Scrape.port(shipper)).series().get("ktrail_ship_failures_total"))
                    .isPositive();
            try (OtlpReceiver receiver = OtlpReceiver.plain(port)) {
                Await.until("the backlog", () -> loaded(receiver.messages()).contains(45L));
                receiver.answerWith(503);
                run.load(50);
                shipper.awaitStderr("HTTP status 503");
                receiver.answerWith(401);
                shipper.awaitStderr("check the credentials");
                shipper.stop("KILL");

                receiver.answerWith(200);
                run.load(5);
                ship(rec, "http", "--once").run().ok();

                assertThat(loaded(receiver.messages()).stream().distinct()).isEqualTo(ids(1, 105));
            }
        }
    }

    private static void assertHeaderFields(LogRecord record, Map<String, Object> message) {
        assertThat(Instant.EPOCH.plusNanos(record.getTimeUnixNano()))
                .isEqualTo(Instant.parse((String) message.get("time")));
        assertThat(record.getEventName()).isEqualTo("ktrail." + message.get("type"));
        assertThat(record.getSeverityNumberValue())
                .isEqualTo(Map.of("debug", 5, "info", 9, "warning", 13, "error", 17)
                        .get(message.get("severity")));
    }

    private static void dropNulls(Object json) {
        if (json instanceof Map<?, ?> object) {
            object.values().removeIf(value -> value == null);
            object.values().forEach(ShipOtlpIT::dropNulls);
        } else if (json instanceof List<?> array) {
            array.forEach(ShipOtlpIT::dropNulls);
        }
    }

    /** The library's own retries would only make the test longer. */
    private Command ship(Path rec, String scheme, Object... options) {
        String url = scheme + "://127.0.0.1:" + port;
        return Ktrail.command("ship", rec, "--to", "otlp:" + url, "--state", folder.resolve("state"), options)
                .env("OTEL_JAVA_EXPORTER_OTLP_RETRY_DISABLED", "true");
    }

    /** Saved with CRLF. */
    private Path pem(String kind, byte[] bytes) throws IOException {
        return Files.writeString(
                Files.createTempFile(folder, "", ".pem"),
                "-----BEGIN %1$s-----\r\n%2$s\r\n-----END %1$s-----\r\n"
                        .formatted(kind, Base64.getMimeEncoder().encodeToString(bytes)));
    }

    private static SSLContext tls(KeyStore keys, char[] password) throws GeneralSecurityException {
        KeyManagerFactory own = KeyManagerFactory.getInstance("PKIX");
        own.init(keys, password);
        TrustManagerFactory trusted = TrustManagerFactory.getInstance("PKIX");
        trusted.init(keys);
        SSLContext tls = SSLContext.getInstance("TLS");
        tls.init(own.getKeyManagers(), trusted.getTrustManagers(), null);
        return tls;
    }
}
