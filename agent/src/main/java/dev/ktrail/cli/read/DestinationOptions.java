package dev.ktrail.cli.read;

import dev.ktrail.format.UsageException;
import dev.ktrail.linux.Pipes;
import dev.ktrail.ship.Destination;
import dev.ktrail.ship.kafka.KafkaDestination;
import dev.ktrail.ship.kafka.Plugins;
import dev.ktrail.ship.kafka.ProducerSettings;
import dev.ktrail.ship.lines.FileDestination;
import dev.ktrail.ship.lines.StdoutDestination;
import dev.ktrail.ship.otlp.OtlpDestination;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Where {@code ship} sends. */
final class DestinationOptions {
    private static final String FILE = "file:";
    private static final String OTLP = "otlp:";

    /**
     * @param name for messages to the user
     * @param owner whom a cursor belongs to; an address is no part of it, since a receiver may move
     * @param folder names the default state directory
     */
    record Chosen(Destination destination, String name, String owner, String folder) implements AutoCloseable {
        @Override
        public void close() {
            destination.close();
        }
    }

    @Option(
            names = "--to",
            paramLabel = "file:PATH|-|otlp:URL",
            description = "A file of JSON lines, stdout, or an OpenTelemetry receiver over HTTP.")
    private @Nullable String to;

    @Option(names = "--kafka", paramLabel = "HOST:PORT", description = "Or Kafka's brokers, with commas between.")
    private @Nullable String brokers;

    @Option(names = "--topic", paramLabel = "NAME", description = "Kafka's topic; the key is the host.")
    private @Nullable String topic;

    @Option(
            names = "--producer-config",
            paramLabel = "FILE",
            description = "Kafka producer properties, for TLS and SASL. Never logged.")
    private @Nullable Path producerConfig;

    @Option(
            names = "--plugin",
            paramLabel = "JAR",
            description = "A jar with classes that those properties name, such as a login module. Repeatable.")
    private List<Path> plugins = new ArrayList<>();

    Chosen open() {
        if (to == null) {
            return kafka();
        }
        if (brokers != null) {
            throw new UsageException("--to and --kafka exclude each other; run a shipper for each");
        }
        if (topic != null || producerConfig != null || !plugins.isEmpty()) {
            throw new UsageException("--topic, --producer-config and --plugin belong to --kafka; leave them out");
        }
        if (to.equals("-")) {
            return new Chosen(new StdoutDestination(() -> Pipes.hasNoReader(1)), "stdout", "stdout", folder(to));
        }
        if (to.startsWith(FILE) && to.length() > FILE.length()) {
            Path file = Path.of(to.substring(FILE.length()));
            String whole = FILE + file.toAbsolutePath().normalize();
            return new Chosen(new FileDestination(file), file.toString(), "a file", folder(whole));
        }
        if (to.startsWith(OTLP)) {
            String url = to.substring(OTLP.length());
            return new Chosen(new OtlpDestination(url), url, "an OTLP receiver", folder(to));
        }
        throw new UsageException("--to is not a destination; write file:PATH, - or otlp:URL");
    }

    /** Where the chosen destination is, if its name does not say. */
    String place() {
        return brokers == null ? "" : " at " + brokers;
    }

    private Chosen kafka() {
        if (brokers == null || topic == null) {
            throw new UsageException(
                    "say where to ship: --to file:PATH, --to -, --to otlp:URL, or --kafka HOST:PORT --topic NAME");
        }
        Plugins.install(plugins);
        Destination kafka = new KafkaDestination(new ProducerSettings(brokers, producerConfig), topic);
        return new Chosen(kafka, "topic " + topic, "topic " + topic, topic);
    }

    /** No topic's name has a colon. */
    private static String folder(String destination) {
        return "to:" + UUID.nameUUIDFromBytes(destination.getBytes(StandardCharsets.UTF_8));
    }
}
