package dev.ktrail.ship.kafka;

import dev.ktrail.format.UsageException;
import dev.ktrail.ship.Destination;
import dev.ktrail.ship.Message;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.errors.UnsupportedCompressionTypeException;
import org.apache.kafka.common.errors.UnsupportedForMessageFormatException;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;

/** A Kafka topic. A producer that has failed once is closed, so that no later message overtakes the one it lost. */
public final class KafkaDestination implements Destination {
    private final ProducerSettings settings;
    private final String topic;
    private @Nullable Producer<byte[], byte[]> producer;

    /** Checks the settings, but does not need a broker to be up. */
    public KafkaDestination(ProducerSettings settings, String topic) {
        if (!topic.matches("[A-Za-z0-9._-]{1,249}") || topic.matches("\\.\\.?")) {
            throw new UsageException("'" + topic + "' is not a topic name; use letters, digits, '.', '_' and '-'");
        }
        this.settings = settings;
        this.topic = topic;
        settings.allowOwnTokenSources();
        try {
            producer = connect();
        } catch (Failure e) {
            // The name may resolve later; the first delivery reports it if not.
            producer = null;
        }
    }

    @Override
    public void deliver(List<Message> messages) {
        Producer<byte[], byte[]> client = producer != null ? producer : reconnect();
        producer = client;
        AtomicInteger acknowledged = new AtomicInteger();
        AtomicReference<@Nullable Exception> failure = new AtomicReference<>();
        Callback outcome = (_, error) -> {
            if (error == null) {
                acknowledged.incrementAndGet();
            } else if (failure.compareAndSet(null, error)) {
                client.close(Duration.ZERO);
            }
        };
        try {
            for (int i = 0; i < messages.size() && failure.get() == null; i++) {
                send(client, messages.get(i), outcome);
            }
            client.flush();
            if (acknowledged.get() < messages.size()) {
                failure.compareAndSet(null, new KafkaException("not every message was acknowledged"));
            }
        } catch (KafkaException | IllegalStateException e) {
            failure.compareAndSet(null, e);
        }
        Exception error = failure.get();
        if (error != null) {
            close();
            // Acknowledgements come in order only within a partition, and so within a host.
            boolean oneHost = messages.stream().map(Message::host).distinct().count() == 1;
            throw failure(error, oneHost ? acknowledged.get() : 0);
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The callback hears the outcome.
    private void send(Producer<byte[], byte[]> client, Message message, Callback outcome) {
        client.send(
                new ProducerRecord<>(topic, message.host().getBytes(StandardCharsets.UTF_8), message.json()), outcome);
    }

    @Override
    public void close() {
        if (producer != null) {
            producer.close(Duration.ZERO);
            producer = null;
        }
    }

    /** The settings were accepted at the start, so a refusal now may pass, as when a key store is being replaced. */
    private Producer<byte[], byte[]> reconnect() {
        try {
            return connect();
        } catch (UsageException e) {
            throw new Failure("cannot ship to topic " + topic + ": " + e.getMessage(), 0);
        }
    }

    private Producer<byte[], byte[]> connect() {
        try {
            return new KafkaProducer<>(settings.all(), new ByteArraySerializer(), new ByteArraySerializer());
        } catch (KafkaException e) {
            Throwable cause = e.getCause();
            if (cause != null && String.valueOf(cause.getMessage()).contains("bootstrap.servers")) {
                throw failure(cause, 0);
            }
            throw settings.refusal(e);
        }
    }

    private Failure failure(Throwable error, int acknowledged) {
        Throwable cause = error;
        while (cause.getClass() == KafkaException.class && cause.getCause() != null) {
            cause = cause.getCause();
        }
        String remedy = switch (cause) {
            case AuthenticationException _ -> "check the credentials and trust store in --producer-config";
            case AuthorizationException _ -> "allow this principal to write the topic";
            case RecordTooLargeException _ -> "let the topic take messages of 1 MiB (max.message.bytes)";
            // The second is how Event Hubs refuses a compression that its tier lacks.
            case UnsupportedCompressionTypeException _, UnsupportedForMessageFormatException _ ->
                "set compression.type=none in --producer-config";
            default -> "check that a broker is up there, that the topic exists, and that security.protocol matches";
        };
        return new Failure(
                "cannot ship to topic " + topic + " at " + settings.brokers() + ": "
                        + String.valueOf(cause.getMessage()).replaceFirst("\\.$", "") + "; " + remedy,
                acknowledged);
    }
}
