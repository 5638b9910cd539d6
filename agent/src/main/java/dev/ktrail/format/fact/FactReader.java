package dev.ktrail.format.fact;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.ktrail.format.Blob;
import dev.ktrail.format.DamagedException;
import java.io.IOException;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The inverse of {@link FactWriter}. It refuses a missing component unless that is {@link Nullable}. */
final class FactReader {
    private final JsonParser json;
    private final Function<String, Blob> blobs;

    FactReader(JsonParser json, Function<String, Blob> blobs) {
        this.json = json;
        this.blobs = blobs;
    }

    /** Reads the value that starts at the parser's current token. */
    Object read(Type type) throws IOException {
        if (type instanceof ParameterizedType list) {
            return readList(list.getActualTypeArguments()[0]);
        }
        Class<?> plain = (Class<?>) type;
        if (plain == boolean.class || plain == Boolean.class) {
            return json.getBooleanValue();
        }
        if (plain == long.class || plain == Long.class) {
            return json.getLongValue();
        }
        if (plain == int.class || plain == Integer.class) {
            return json.getIntValue();
        }
        if (plain != String.class && plain != Blob.class && !plain.isEnum()) {
            return readRecord(plain);
        }
        expect(JsonToken.VALUE_STRING);
        String text = json.getText();
        if (plain == Blob.class) {
            if (!isHash(text)) {
                throw new DamagedException("a fact refers to context by something that is no hash");
            }
            return blobs.apply(text);
        }
        return plain.isEnum() ? constant(plain, text) : text;
    }

    private static boolean isHash(String text) {
        for (int i = 0; i < text.length(); i++) {
            char digit = text.charAt(i);
            if ((digit < '0' || digit > '9') && (digit < 'a' || digit > 'f')) {
                return false;
            }
        }
        return text.length() == 32;
    }

    private List<Object> readList(Type item) throws IOException {
        expect(JsonToken.START_ARRAY);
        List<Object> items = new ArrayList<>();
        while (json.nextToken() != JsonToken.END_ARRAY) {
            items.add(read(item));
        }
        return List.copyOf(items);
    }

    private Object readRecord(Class<?> type) throws IOException {
        expect(JsonToken.START_OBJECT);
        RecordShape shape = RecordShape.of(type);
        @Nullable Object[] values = new Object[shape.parts.length];
        int index = -1;
        while (json.nextToken() == JsonToken.FIELD_NAME) {
            index = shape.indexOf(json.currentName(), index + 1);
            if (json.nextToken() == JsonToken.VALUE_NULL || index < 0) {
                json.skipChildren();
            } else {
                values[index] = read(shape.parts[index].type);
            }
        }
        for (int i = 0; i < values.length; i++) {
            if (values[i] == null && !shape.parts[i].isOptional()) {
                throw new DamagedException("a fact lacks its " + shape.parts[i].name);
            }
        }
        try {
            return shape.constructor.newInstance(values);
        } catch (ReflectiveOperationException e) {
            throw new DamagedException("a fact is inconsistent: " + e.getCause());
        }
    }

    private static Object constant(Class<?> type, String text) {
        for (Object constant : type.getEnumConstants()) {
            if (((Enum<?>) constant).name().equalsIgnoreCase(text)) {
                return constant;
            }
        }
        throw new DamagedException("a fact has an unknown " + RecordShape.snakeCase(type.getSimpleName()));
    }

    private void expect(JsonToken token) {
        if (json.currentToken() != token) {
            throw new DamagedException("a fact has " + json.currentToken() + " where " + token + " belongs");
        }
    }
}
