package dev.ktrail.ship.otlp;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.ktrail.ship.Message;
import io.opentelemetry.api.common.AttributeKey;
import io.opentelemetry.api.common.Attributes;
import io.opentelemetry.api.common.AttributesBuilder;
import io.opentelemetry.api.common.Value;
import io.opentelemetry.api.logs.Severity;
import io.opentelemetry.api.trace.SpanContext;
import io.opentelemetry.sdk.common.InstrumentationScopeInfo;
import io.opentelemetry.sdk.logs.data.LogRecordData;
import io.opentelemetry.sdk.resources.Resource;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** A message as an OpenTelemetry log record: {@code message} is its body, and the other fields are its attributes. */
final class LogEntry implements LogRecordData {
    private static final JsonFactory JSON = new JsonFactory();
    private static final InstrumentationScopeInfo SCOPE = InstrumentationScopeInfo.create("ktrail");

    private final Message message;
    private final Resource resource;
    private final String line;
    private final String type;
    private final Attributes attributes;
    private final long observedNs = ChronoUnit.NANOS.between(Instant.EPOCH, Instant.now());

    LogEntry(Message message, Resource resource) {
        this.message = message;
        this.resource = resource;
        Map<String, Value<?>> fields = parse(message.json());
        line = Objects.requireNonNull(fields.remove("message")).asString();
        type = Objects.requireNonNull(fields.get("type")).asString();
        fields.remove("severity");
        AttributesBuilder builder = Attributes.builder();
        fields.forEach((name, value) -> builder.put(AttributeKey.valueKey(name), value));
        attributes = builder.build();
    }

    @Override
    public Resource getResource() {
        return resource;
    }

    @Override
    public InstrumentationScopeInfo getInstrumentationScopeInfo() {
        return SCOPE;
    }

    /** 0 stands for unknown, as in a perf.data that has no wall clock. */
    @Override
    public long getTimestampEpochNanos() {
        return attributes.get(AttributeKey.stringKey("time")) == null ? 0 : message.wallNs();
    }

    @Override
    public long getObservedTimestampEpochNanos() {
        return observedNs;
    }

    @Override
    public SpanContext getSpanContext() {
        return SpanContext.getInvalid();
    }

    @Override
    public Severity getSeverity() {
        return switch (message.severity()) {
            case DEBUG -> Severity.DEBUG;
            case INFO -> Severity.INFO;
            case WARNING -> Severity.WARN;
            case ERROR -> Severity.ERROR;
        };
    }

    @Override
    public String getSeverityText() {
        return message.severity().label();
    }

    @Override
    @SuppressWarnings("deprecation") // The interface still demands it.
    public io.opentelemetry.sdk.logs.data.Body getBody() {
        return io.opentelemetry.sdk.logs.data.Body.string(line);
    }

    @Override
    public Attributes getAttributes() {
        return attributes;
    }

    @Override
    public int getTotalAttributeCount() {
        return attributes.size();
    }

    @Override
    public String getEventName() {
        return "ktrail." + type;
    }

    private static Map<String, Value<?>> parse(byte[] json) {
        try (JsonParser in = JSON.createParser(json)) {
            in.nextToken();
            return members(in);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Leaves out nulls, which many receivers would turn into empty strings. */
    private static Map<String, Value<?>> members(JsonParser in) throws IOException {
        Map<String, Value<?>> members = new LinkedHashMap<>();
        for (String name = in.nextFieldName(); name != null; name = in.nextFieldName()) {
            if (in.nextToken() != JsonToken.VALUE_NULL) {
                members.put(name, value(in));
            }
        }
        return members;
    }

    private static Value<?> value(JsonParser in) throws IOException {
        return switch (in.currentToken()) {
            case START_OBJECT -> Value.of(members(in));
            case START_ARRAY -> {
                List<Value<?>> elements = new ArrayList<>();
                while (in.nextToken() != JsonToken.END_ARRAY) {
                    elements.add(value(in));
                }
                yield Value.of(elements);
            }
            // OTLP's integers are signed.
            case VALUE_NUMBER_INT ->
                in.getNumberType() == JsonParser.NumberType.BIG_INTEGER
                        ? Value.of(in.getText())
                        : Value.of(in.getLongValue());
            case VALUE_NUMBER_FLOAT -> Value.of(in.getDoubleValue());
            case VALUE_TRUE, VALUE_FALSE -> Value.of(in.getBooleanValue());
            case VALUE_NULL -> Value.empty();
            default -> Value.of(in.getText());
        };
    }
}
