package dev.ktrail.ship.kafka;

import dev.ktrail.format.UsageException;
import java.io.IOException;
import java.io.StringReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The producer's configuration. Any value in the user's file may be a secret, so messages name keys only. */
public final class ProducerSettings {
    private static final Map<String, String> DEFAULTS = Map.of(
            "client.id", "ktrail",
            "compression.type", "zstd",
            "batch.size", "262144",
            "buffer.memory", "8388608",
            "max.block.ms", "20000",
            "request.timeout.ms", "15000",
            "delivery.timeout.ms", "40000",
            "enable.metrics.push", "false",
            "metric.reporters", "");

    /** Order and delivery rest on these. */
    private static final Map<String, String> FIXED =
            Map.of("acks", "all", "max.in.flight.requests.per.connection", "1", "partitioner.ignore.keys", "false");

    private static final Set<String> NOT_FOR_USERS =
            Set.of("transactional.id", "partitioner.class", "key.serializer", "value.serializer");

    private final String brokers;
    private final @Nullable Path file;
    private final Map<String, String> own = new TreeMap<>();

    /** @param file Java properties, as Kafka's own tools take them */
    public ProducerSettings(String brokers, @Nullable Path file) {
        for (String broker : brokers.split(",", -1)) {
            if (!broker.strip().matches("(?:[\\w.-]+|\\[[\\w:.%]+]):\\d{1,5}")) {
                throw new UsageException("'" + broker + "' is not a broker; write --kafka HOST:PORT[,HOST:PORT]");
            }
        }
        this.brokers = brokers;
        this.file = file;
        if (file != null) {
            load(file);
        }
    }

    String brokers() {
        return brokers;
    }

    Map<String, Object> all() {
        Map<String, Object> all = new HashMap<>(DEFAULTS);
        all.putAll(own);
        all.putAll(FIXED);
        all.put("bootstrap.servers", brokers);
        return all;
    }

    /** Says which settings the client objects to. Its own words may quote them. */
    UsageException refusal(Throwable error) {
        StringBuilder words = new StringBuilder();
        for (Throwable cause = error; cause != null; cause = cause.getCause()) {
            words.append(cause.getMessage()).append('\n');
        }
        List<String> named = own.keySet().stream()
                .filter(key ->
                        words.indexOf(key) >= 0 || (key.endsWith(".location") && words.indexOf(own.get(key)) >= 0))
                .toList();
        String suspects = named.isEmpty()
                ? "check the ssl.* and sasl.* settings, above all sasl.jaas.config and the stores' passwords"
                : "correct " + String.join(", ", named);
        return new UsageException("the Kafka client refuses the settings in " + file + ": " + suspects
                + " (its own message is withheld, as it may quote a secret)");
    }

    private void load(Path path) {
        Properties properties = new Properties();
        try {
            String text = new String(Files.readAllBytes(path), StandardCharsets.UTF_8);
            if (text.indexOf(0) >= 0) {
                throw new UsageException(path + " is not UTF-8 text; save it as UTF-8");
            }
            properties.load(new StringReader(text.startsWith("\ufeff") ? text.substring(1) : text));
        } catch (IOException e) {
            throw new UsageException("cannot read " + path + " (" + e + "); check its name and permissions");
        } catch (IllegalArgumentException e) {
            throw new UsageException(path + " has a malformed \\u escape; write a backslash as \\\\");
        }
        for (String key : properties.stringPropertyNames()) {
            String value = properties.getProperty(key);
            boolean same = value.strip().equals(FIXED.get(key))
                    || (key.equals("acks") && value.strip().equals("-1"));
            if (NOT_FOR_USERS.contains(key) || (FIXED.containsKey(key) && !same)) {
                throw new UsageException(
                        path + " sets " + key + ", on which ordered, lossless delivery depends; remove that line");
            }
            own.put(key, value);
        }
    }
}
