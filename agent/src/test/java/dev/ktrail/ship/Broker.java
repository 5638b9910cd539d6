package dev.ktrail.ship;

import dev.ktrail.testing.Await;
import dev.ktrail.testing.Command;
import dev.ktrail.testing.Json;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Ports;
import dev.ktrail.testing.Running;
import dev.ktrail.testing.Scratch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;

/** A real one-node Kafka on loopback, with a plain listener and one for SASL over TLS. */
final class Broker implements AutoCloseable {
    static final String PASSWORD = KeyPairs.PASSWORD;

    private final Path folder = Scratch.directory("kafka");
    private final Path bin = Path.of(System.getProperty("java.home"), "bin");
    private final String classPath = Command.of(Ktrail.root().resolve("scripts/kafka-broker"))
            .run()
            .ok()
            .stdout()
            .strip();
    private final String plain = "127.0.0.1:" + Ports.free();
    private final String secure = "127.0.0.1:" + Ports.free();
    private final Path settings = folder.resolve("server.properties");
    private final TokenIssuer issuer = new TokenIssuer();
    private Running server;

    Broker() throws IOException {
        KeyPairs.make(keyStore());
        Files.writeString(settings, """
                process.roles=broker,controller
                node.id=1
                listeners=PLAINTEXT://%1$s,SASL_SSL://%2$s,CONTROLLER://%3$s
                advertised.listeners=PLAINTEXT://%1$s,SASL_SSL://%2$s
                listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT
                controller.listener.names=CONTROLLER
                controller.quorum.voters=1@%3$s
                broker.session.timeout.ms=3000
                broker.heartbeat.interval.ms=500
                log.dirs=%4$s/log
                log.cleaner.enable=false
                num.partitions=3
                sasl.enabled.mechanisms=PLAIN,OAUTHBEARER
                listener.name.sasl_ssl.oauthbearer.sasl.jaas.config=\
                org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required;
                listener.name.sasl_ssl.oauthbearer.sasl.server.callback.handler.class=\
                org.apache.kafka.common.security.oauthbearer.OAuthBearerValidatorCallbackHandler
                sasl.oauthbearer.jwks.endpoint.url=%7$s
                sasl.oauthbearer.expected.audience=kafka
                sasl.oauthbearer.expected.issuer=test
                listener.name.sasl_ssl.plain.sasl.jaas.config=\
                org.apache.kafka.common.security.plain.PlainLoginModule required user_ktrail="%5$s";
                ssl.keystore.location=%6$s
                ssl.keystore.password=%5$s
                """.formatted(
                        plain, secure, "127.0.0.1:" + Ports.free(), folder, PASSWORD, keyStore(), issuer.url("/keys")));
        java("kafka.tools.StorageTool", "format", "-t", "a3RyYWlsLXRlc3QtaWQtMQ", "-c", settings)
                .run()
                .ok();
        start();
    }

    String address() {
        return plain;
    }

    String secureAddress() {
        return secure;
    }

    /** Where a client gets a token for OAUTHBEARER. */
    String tokenUrl() {
        return issuer.url("/token");
    }

    /** Holds the broker's certificate, so it serves as a client's trust store too. */
    Path keyStore() {
        return folder.resolve("broker.p12");
    }

    void start() {
        server = java(
                        "-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls=" + issuer.url("/keys"),
                        "kafka.Kafka",
                        settings)
                .start();
        Await.until("the broker answers", () -> {
            if (!server.isAlive()) {
                throw new AssertionError("the broker ended: " + server.await());
            }
            try (Consumer<String, String> consumer = consumer()) {
                return consumer.listTopics(Duration.ofSeconds(2)) != null;
            }
        });
    }

    List<Map<String, Object>> messages(String topic) {
        return values(topic).stream().map(Json::object).toList();
    }

    /** What a plain consumer finds in the topic now, partition by partition; every key must be the message's host. */
    List<String> values(String topic) {
        List<String> messages = new ArrayList<>();
        try (Consumer<String, String> consumer = consumer()) {
            List<TopicPartition> partitions = consumer.partitionsFor(topic).stream()
                    .map(partition -> new TopicPartition(topic, partition.partition()))
                    .toList();
            consumer.assign(partitions);
            consumer.seekToBeginning(partitions);
            Map<TopicPartition, Long> ends = consumer.endOffsets(partitions);
            while (partitions.stream().anyMatch(partition -> consumer.position(partition) < ends.get(partition))) {
                for (ConsumerRecord<String, String> record : consumer.poll(Duration.ofMillis(200))) {
                    messages.add(record.value());
                    if (!record.key().equals(Json.object(record.value()).get("host"))) {
                        throw new AssertionError("key " + record.key() + " on " + record.value());
                    }
                }
            }
        }
        return messages;
    }

    void crash() {
        server.stop("KILL");
    }

    @Override
    public void close() {
        crash();
        issuer.close();
    }

    private Consumer<String, String> consumer() {
        return new KafkaConsumer<>(
                Map.<String, Object>of("bootstrap.servers", plain), new StringDeserializer(), new StringDeserializer());
    }

    private Command java(Object... args) {
        return Command.of(
                bin.resolve("java"), "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", classPath, args);
    }
}
