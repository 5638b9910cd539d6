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
import dev.ktrail.testing.Programs;
import dev.ktrail.testing.Result;
import dev.ktrail.testing.Running;
import dev.ktrail.testing.Scrape;
import dev.ktrail.testing.Scratch;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("server")
class ShipIT {
    private static final String NOBODY = "65534";
    private static final String IMPATIENT = "max.block.ms=1500\nrequest.timeout.ms=1000\ndelivery.timeout.ms=2000\n";
    private static final String PLAIN = "sasl.mechanism=PLAIN\nsasl.jaas.config=";
    private static Broker broker;

    private final Path folder = Scratch.directory("ship");

    @BeforeAll
    static void startBroker() throws IOException {
        broker = new Broker();
    }

    @AfterAll
    static void stopBroker() {
        broker.close();
    }

    @Test
    void severalHostsReachOneTopicInOrderFromUnprivilegedShippers() {
        Command.of("cp", "-rL", Ktrail.dist(), folder.resolve("dist")).run().ok();
        List<String> hosts = List.of("db-1", "web-1", "web-2");
        for (String host : hosts) {
            Path rec = folder.resolve(host);
            try (BpfLoads run = new BpfLoads(JournalSettings.of(rec).withGroup(NOBODY), host, "boot-" + host, 1)) {
                run.load(200);
            }
            Path state = folder.resolve(host + ".state");
            Command.of("install", "-d", "-o", NOBODY, state).run().ok();
            Result result = Command.of(
                            "setpriv",
                            "--reuid",
                            NOBODY,
                            "--regid",
                            NOBODY,
                            "--clear-groups",
                            folder.resolve("dist/bin/ktrail"),
                            "ship",
                            rec,
                            "--kafka",
                            broker.address(),
                            "--topic",
                            "fleet",
                            "--state",
                            state,
                            "--once")
                    .run()
                    .ok();
            assertThat(result.stderr()).matches("ktrail: shipped \\d+ messages to topic fleet\n");
        }

        List<Map<String, Object>> topic = broker.messages("fleet");
        for (String host : hosts) {
            List<Map<String, Object>> own = topic.stream()
                    .filter(message -> message.get("host").equals(host))
                    .toList();
            assertThat(loaded(own)).isEqualTo(ids(1, 200));
            assertThat(own).allMatch(message -> message.get("boot_id").equals("boot-" + host));
        }
        assertThat(topic).map(message -> message.get("id")).doesNotContainNull().doesNotHaveDuplicates();
    }

    @Test
    void aBrokerCrashAndAKilledShipperLoseNothing() throws IOException {
        Path rec = folder.resolve("rec");
        Object[] follow = {ship(rec, "crashes"), "--producer-config", properties(IMPATIENT), "--listen", "0"};
        try (BpfLoads run = new BpfLoads(JournalSettings.of(rec), "db-1", "boot", 1)) {
            try (Running shipper = Ktrail.start(follow)) {
                int port = Scrape.port(shipper);
                run.load(50);
                awaitLoaded("crashes", 45);
                broker.crash();
                try {
                    run.load(50);
                    shipper.awaitStderr("cannot ship to topic crashes");
                    Map<String, Double> series = Scrape.metrics(port).linted().series();
                    assertThat(series.get("ktrail_ship_failures_total")).isPositive();
                    assertThat(series.get("ktrail_ship_lag_seconds")).isPositive();
                    assertThat(Scrape.get(port, "/readyz").status()).isEqualTo(503);
                } finally {
                    broker.start();
                }
                shipper.awaitStderr("shipping again");
                run.load(400);
                shipper.stop("KILL");
            }
            run.load(50);
        }
        try (Running shipper = Ktrail.start(follow)) {
            awaitLoaded("crashes", 550);
            Scrape.await(Scrape.port(shipper), "ktrail_ship_lag_seconds", 0);
            assertThat(Ktrail.run(ship(rec, "crashes"), "--once").expect(1).stderr())
                    .contains("another shipper is using");
            shipper.stop().ok();
        }

        assertThat(loaded(broker.messages("crashes")).stream().distinct()).isEqualTo(ids(1, 550));
    }

    @Test
    void theLastEventOfARecorderThatFellSilentLeavesTheHostAndShippingGoesOn() {
        Path rec = folder.resolve("rec");
        try (BpfLoads run = new BpfLoads(JournalSettings.of(rec), "db-1", "boot", 1);
                Running shipper = Ktrail.start(ship(rec, "silent"), "--samples")) {
            run.load(3).hit(1).flipAndFallSilent();
            Await.until(
                    "the switch is in the topic",
                    () -> broker.messages("silent").stream()
                            .anyMatch(message -> message.get("type").equals("switch")));
            run.load(20);
            awaitLoaded("silent", 15);
            shipper.stop().ok();
        }
        assertThat(broker.messages("silent"))
                .filteredOn(message -> message.get("type").equals("sample"))
                .hasSize(1000);
    }

    @Test
    void aPerfDataIsSentOnce() {
        Path data = folder.resolve("perf.data");
        Path program = Programs.compileC("bench/workload.c");
        Command.of(
                        "perf",
                        "record",
                        "-o",
                        data,
                        "-e",
                        "syscalls:sys_enter_getppid",
                        "--",
                        program,
                        "syscall",
                        25,
                        0,
                        "/dev/null")
                .run()
                .ok();

        Ktrail.run(ship(data, "perf"), "--samples").ok();

        assertThat(broker.messages("perf"))
                .filteredOn(message -> message.get("type").equals("sample"))
                .hasSize(25);
    }

    @Test
    void authenticatesOverTlsAndNeverShowsASecret() throws IOException {
        Path rec = threeLoads();
        String login =
                PLAIN + "org.apache.kafka.common.security.plain.PlainLoginModule required username=\"ktrail\" password";

        Result wrong = shipSecurely(rec, "secure", login + "=\"wrong-secret\";").expect(1);
        Result malformed =
                shipSecurely(rec, "secure", login + "=x other-secret;").expect(2);
        Result right = shipSecurely(rec, "secure", login + "=\"" + Broker.PASSWORD + "\";")
                .ok();

        assertThat(wrong.stderr()).contains("check the credentials");
        assertThat(malformed.stderr()).contains("sasl.jaas.config");
        assertThat(List.of(wrong, malformed, right).toString()).doesNotContain("-secret", Broker.PASSWORD);
        assertThat(loaded(broker.messages("secure"))).isEqualTo(ids(1, 3));
    }

    @Test
    void logsInWithOAuth() throws IOException {
        shipSecurely(threeLoads(), "oauth", """
                sasl.mechanism=OAUTHBEARER
                sasl.jaas.config=org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required;
                sasl.login.callback.handler.class=\
                org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginCallbackHandler
                sasl.oauthbearer.client.credentials.client.id=ktrail
                sasl.oauthbearer.client.credentials.client.secret=secret
                sasl.oauthbearer.token.endpoint.url=""" + broker.tokenUrl()).ok();

        assertThat(loaded(broker.messages("oauth"))).isEqualTo(ids(1, 3));
    }

    @Test
    void logsInThroughAPlugin() throws IOException {
        Path rec = threeLoads();
        Path jar = folder.resolve("login.jar");
        String entry = PluginLogin.class.getName().replace('.', '/') + ".class";
        try (JarOutputStream out = new JarOutputStream(Files.newOutputStream(jar));
                InputStream code = PluginLogin.class.getResourceAsStream("/" + entry)) {
            out.putNextEntry(new JarEntry(entry));
            code.transferTo(out);
        }
        String login =
                PLAIN + PluginLogin.class.getName() + " required username=ktrail password=\"" + Broker.PASSWORD + "\";";

        assertThat(shipSecurely(rec, "plugin", login).expect(2).stderr()).contains("give its jar with --plugin");
        assertThat(shipSecurely(rec, "plugin", login, "--plugin", rec).expect(2).stderr())
                .contains("cannot read the plug-in");
        shipSecurely(rec, "plugin", login, "--plugin", jar).ok();

        assertThat(loaded(broker.messages("plugin"))).isEqualTo(ids(1, 3));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "request.timeout.ms=60000",
                "delivery.timeout.ms=14000",
                "linger.ms=30000",
                "compression.type=snappy",
                "compression.type=lz4"
            })
    void aUsersTimeoutOrCodecWorksBesideOurSettings(String setting) throws IOException {
        String topic = setting.replace('=', '-');

        Ktrail.run(ship(threeLoads(), topic), "--once", "--producer-config", properties(setting))
                .ok();

        assertThat(loaded(broker.messages(topic))).isEqualTo(ids(1, 3));
    }

    @ParameterizedTest
    @EnumSource(names = {"UNSUPPORTED_FOR_MESSAGE_FORMAT", "UNSUPPORTED_COMPRESSION_TYPE"})
    void aRefusedCompressionNamesTheSetting(Errors refusal) throws IOException {
        try (CompressionRefuser hub = new CompressionRefuser(refusal)) {
            assertThat(Ktrail.run(ship(threeLoads(), CompressionRefuser.TOPIC, hub.address()), "--once")
                            .expect(1)
                            .stderr())
                    .contains("set compression.type=none in --producer-config");
        }
    }

    @Test
    void sendsSamplesOnlyOnRequestAndTheRecorderLoadsNoKafkaClass() throws IOException {
        Path rec = folder.resolve("rec");
        Path program = Programs.compileC("bench/workload.c");
        Path classes = folder.resolve("classes");
        Ktrail.command(
                        "record",
                        "-o",
                        rec,
                        "-e",
                        "uprobe:" + program + ":hot(a:s64)",
                        "--",
                        program,
                        "call",
                        25,
                        0,
                        "/dev/null")
                .env("KTRAIL_JAVA_OPTS", "-Xlog:class+load:file=" + classes)
                .run()
                .ok();
        Ktrail.run(ship(rec, "quiet"), "--once").ok();
        Ktrail.run(ship(rec, "samples"), "--once", "--samples").ok();

        assertThat(Files.readString(classes)).contains("net.openhft").doesNotContain("kafka", "io.opentelemetry");
        assertThat(broker.messages("quiet"))
                .map(message -> message.get("type"))
                .contains("inventory")
                .doesNotContain("sample");
        assertThat(broker.messages("samples"))
                .filteredOn(message -> message.get("type").equals("sample"))
                .map(message -> Json.map(message.get("args")).get("a"))
                .isEqualTo(ids(0, 24));
    }

    @Test
    void aRealRecordingArrivesAsItsTimelineWithAddressesOnlyOnRequest() {
        Path rec = Ktrail.root().resolve("examples/format-1");
        Ktrail.run(ship(rec, "plain"), "--once").ok();
        Ktrail.run(ship(rec, "addresses"), "--once", "--addresses").ok();

        assertThat(broker.values("plain"))
                .isNotEmpty()
                .noneMatch(value -> value.matches("(?i).*ffff\\p{XDigit}{12}.*"));
        List<Map<String, Object>> messages = broker.messages("addresses");
        messages.forEach(message -> message.keySet().removeAll(List.of("host", "message", "severity")));
        assertThat(messages)
                .filteredOn(message -> !message.get("type").equals("inventory"))
                .isEqualTo(Ktrail.json("timeline", rec));
        assertThat(messages.getLast()).containsEntry("type", "inventory");
        assertThat(Json.maps(messages.getLast().get("hooks")))
                .map(hook -> hook.get("function"))
                .contains("version_proc_show");
    }

    @Test
    void withNoBrokerOnceFailsAndKeepsTheCursor() throws IOException {
        Path rec = threeLoads();
        String nobodyHome = "127.0.0.1:" + Ports.free();

        assertThat(Ktrail.run(ship(rec, "late", nobodyHome), "--once", "--producer-config", properties(IMPATIENT))
                        .expect(1)
                        .stderr())
                .contains(nobodyHome, "check that a broker is up");
        assertThat(Ktrail.run(ship(rec, "late"), "--producer-config", properties("acks=0"))
                        .expect(2)
                        .stderr())
                .contains("sets acks");
        Ktrail.run(ship(rec, "late"), "--once").ok();
        assertThat(loaded(broker.messages("late"))).isEqualTo(ids(1, 3));
    }

    private Path threeLoads() {
        Path rec = folder.resolve("rec");
        try (BpfLoads run = new BpfLoads(JournalSettings.of(rec), "db-1", "boot", 1)) {
            run.load(3);
        }
        return rec;
    }

    /** Saved as Windows does it, with a byte-order mark and CRLF. */
    private Result shipSecurely(Path rec, String topic, String login, Object... options) throws IOException {
        Path settings = properties(
                """
                \ufeffsecurity.protocol=SASL_SSL
                %s
                ssl.truststore.location=%s
                ssl.truststore.password=%s
                """.formatted(login, broker.keyStore(), Broker.PASSWORD).replace("\n", "\r\n"));
        return Ktrail.run(ship(rec, topic, broker.secureAddress()), "--once", "--producer-config", settings, options);
    }

    private List<Object> ship(Path rec, String topic) {
        return ship(rec, topic, broker.address());
    }

    private List<Object> ship(Path rec, String topic, String address) {
        return List.of("ship", rec, "--kafka", address, "--topic", topic, "--state", folder.resolve(topic));
    }

    private Path properties(String text) throws IOException {
        return Files.writeString(Files.createTempFile(folder, "producer", ".properties"), text);
    }

    private static void awaitLoaded(String topic, long id) {
        Await.until(
                "program " + id + " is in the topic",
                () -> loaded(broker.messages(topic)).contains(id));
    }
}
