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
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The producer's configuration. Any value in the user's file may be a secret, so messages name keys only. */
public final class ProducerSettings {
    private static final Map<String, String> DEFAULTS = Map.of(
            "client.id", "ktrail",
            "compression.type", "zstd",
            "batch.size", "262144",
            "buffer.memory", "8388608",
            "max.block.ms", "20000",
            "enable.metrics.push", "false",
            "metric.reporters", "");

    private static final String REQUEST_TIMEOUT = "request.timeout.ms";
    private static final String DELIVERY_TIMEOUT = "delivery.timeout.ms";
    private static final long REQUEST_MS = 15_000;
    private static final long RETRIES_MS = 25_000;

    /** Kafka's default. */
    private static final long LINGER_MS = 5;

    /** Order and delivery rest on these. */
    private static final Map<String, String> FIXED =
            Map.of("acks", "all", "max.in.flight.requests.per.connection", "1", "partitioner.ignore.keys", "false");

    private static final Set<String> NOT_FOR_USERS =
            Set.of("transactional.id", "partitioner.class", "key.serializer", "value.serializer");

    private static final Pattern MISSING_CLASS =
            Pattern.compile("No LoginModule found|could not be found|ClassNotFoundException|NoClassDefFoundError");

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
        all.putAll(timeouts());
        all.putAll(own);
        all.putAll(FIXED);
        all.put("bootstrap.servers", brokers);
        return all;
    }

    /**
     * The client takes OAuth tokens and keys only from places that system properties allow, which guards programs that
     * run strangers' settings. These are the operator's own, so what they name is allowed unless the property is set.
     */
    void allowOwnTokenSources() {
        allow("org.apache.kafka.sasl.oauthbearer.allowed.urls", ".url");
        allow("org.apache.kafka.sasl.oauthbearer.allowed.files", ".file");
    }

    private void allow(String property, String keySuffix) {
        String sources = own.entrySet().stream()
                .filter(setting -> setting.getKey().startsWith("sasl.oauthbearer.")
                        && setting.getKey().endsWith(keySuffix))
                .map(setting -> setting.getValue().strip())
                .collect(Collectors.joining(","));
        System.getProperties().putIfAbsent(property, sources);
    }

    /** The client demands that a delivery may last as long as lingering and one request, so ours yield to the user's. */
    private Map<String, String> timeouts() {
        long lingerMs = number("linger.ms", LINGER_MS);
        long deliveryMs = number(DELIVERY_TIMEOUT, lingerMs + number(REQUEST_TIMEOUT, REQUEST_MS) + RETRIES_MS);
        return Map.of(
                REQUEST_TIMEOUT, Long.toString(Math.clamp(deliveryMs - lingerMs, 1, REQUEST_MS)),
                DELIVERY_TIMEOUT, Long.toString(Math.clamp(deliveryMs, 0, Integer.MAX_VALUE)));
    }

    /** What is no number is left for the client to refuse. */
    private long number(String key, long byDefault) {
        String value = own.getOrDefault(key, "").strip();
        return value.matches("\\d{1,18}") ? Long.parseLong(value) : byDefault;
    }

    /** Says which settings the client objects to. Its own words may quote them. */
    UsageException refusal(Throwable error) {
        StringBuilder words = new StringBuilder();
        for (Throwable cause = error; cause != null; cause = cause.getCause()) {
            words.append(cause).append('\n');
        }
        List<String> named = own.keySet().stream()
                .filter(key ->
                        words.indexOf(key) >= 0 || (key.endsWith(".location") && words.indexOf(own.get(key)) >= 0))
                .toList();
        String suspects = named.isEmpty()
                ? "check the ssl.* and sasl.* settings, above all sasl.jaas.config and the stores' passwords"
                : "correct " + String.join(", ", named);
        String plugin =
                MISSING_CLASS.matcher(words).find() ? "; a class is missing, so give its jar with --plugin" : "";
        return new UsageException("the Kafka client refuses the settings in " + file + ": " + suspects + plugin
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
