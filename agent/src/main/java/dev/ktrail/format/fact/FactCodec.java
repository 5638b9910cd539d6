package dev.ktrail.format.fact;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.ktrail.format.Blob;
import dev.ktrail.format.DamagedException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Stores a fact as {@code {"type_name": {components}}}. Types come from the sealed {@link Fact} family alone, so a file
 * cannot name a class. Unknown types and components are skipped; null components are left out.
 */
public final class FactCodec {
    private static final JsonFactory JSON = new JsonFactory();
    private static final Map<String, Class<?>> TYPES = new HashMap<>();

    static {
        register(Fact.class);
    }

    private FactCodec() {}

    /** Encodes a fact, and tells {@code blobs} of each blob that it refers to. */
    public static byte[] encode(Fact fact, Consumer<Blob> blobs) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (JsonGenerator json = JSON.createGenerator(bytes)) {
            json.writeStartObject();
            json.writeFieldName(typeName(fact.getClass()));
            FactWriter.write(json, fact, blobs);
            json.writeEndObject();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toByteArray();
    }

    /**
     * Decodes a fact; null if only a later release knows its type.
     *
     * @param blobs finds a blob by its name, which is checked to be 32 hex digits
     * @throws DamagedException if the bytes are not a whole fact
     */
    public static @Nullable Fact decode(byte[] bytes, Function<String, Blob> blobs) {
        try (JsonParser json = JSON.createParser(bytes)) {
            if (json.nextToken() != JsonToken.START_OBJECT || json.nextToken() != JsonToken.FIELD_NAME) {
                throw new DamagedException("a fact has no type");
            }
            Class<?> type = TYPES.get(json.currentName());
            json.nextToken();
            return type == null ? null : (Fact) new FactReader(json, blobs).read(type);
        } catch (IOException | IllegalArgumentException e) {
            throw new DamagedException("a fact is malformed: " + e.getMessage());
        }
    }

    private static String typeName(Class<?> type) {
        return RecordShape.snakeCase(type.getSimpleName());
    }

    private static void register(Class<?> type) {
        if (type.isRecord()) {
            TYPES.put(typeName(type), type);
            return;
        }
        for (Class<?> member : type.getPermittedSubclasses()) {
            register(member);
        }
    }
}
