package dev.ktrail.format.fact;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.ktrail.format.Blob;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;

/** Writes the kinds of value that a fact may hold. Jackson's data binding would triple start-up time. */
final class FactWriter {
    private FactWriter() {}

    static void write(JsonGenerator json, Object value, Consumer<Blob> blobs) throws IOException {
        if (value instanceof String text) {
            json.writeString(text);
        } else if (value instanceof Long || value instanceof Integer) {
            json.writeNumber(((Number) value).longValue());
        } else if (value instanceof Boolean flag) {
            json.writeBoolean(flag);
        } else if (value instanceof Enum<?> constant) {
            json.writeString(constant.name().toLowerCase(Locale.ROOT));
        } else if (value instanceof Blob blob) {
            blobs.accept(blob);
            json.writeString(blob.name());
        } else if (value instanceof List<?> items) {
            json.writeStartArray();
            for (Object item : items) {
                write(json, item, blobs);
            }
            json.writeEndArray();
        } else if (value instanceof Record) {
            writeRecord(json, value, blobs);
        } else {
            throw new IllegalArgumentException("a fact cannot hold a " + value.getClass());
        }
    }

    private static void writeRecord(JsonGenerator json, Object value, Consumer<Blob> blobs) throws IOException {
        RecordShape shape = RecordShape.of(value.getClass());
        json.writeStartObject();
        for (RecordShape.Part part : shape.parts) {
            Object component;
            try {
                component = part.accessor.invoke(value);
            } catch (ReflectiveOperationException e) {
                throw new IllegalStateException("facts and their parts are public records", e);
            }
            if (component != null) {
                json.writeFieldName(part.name);
                write(json, component, blobs);
            }
        }
        json.writeEndObject();
    }
}
