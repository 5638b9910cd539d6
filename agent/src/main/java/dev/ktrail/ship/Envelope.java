package dev.ktrail.ship;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonPointer;
import com.fasterxml.jackson.core.JsonToken;
import dev.ktrail.output.KernelAddresses;
import dev.ktrail.output.hooks.Severity;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Makes a printed JSON object fit to leave its host: adds the host, the line and the severity, and takes out kernel addresses unless they are
 * wanted. It goes by what values look like, so a field added elsewhere cannot leak one.
 */
final class Envelope {
    private static final JsonFactory JSON = new JsonFactory();
    /** Machine code holds addresses as operands. */
    private static final Set<String> CODE = Set.of("old", "new");

    /** Values above this are small negative numbers, such as error codes. */
    private static final long LAST_ADDRESS = -(1L << 24);

    private final boolean addresses;

    Envelope(boolean addresses) {
        this.addresses = addresses;
    }

    /** @param id null for a timeline event, which brings its own */
    record Label(String host, @Nullable String id, Severity severity, String message) {}

    /** @param withheld strings that are sent as null */
    byte[] wrap(byte[] object, Label label, Set<JsonPointer> withheld) {
        ByteArrayOutputStream wrapped = new ByteArrayOutputStream(object.length + 128);
        try (JsonParser in = JSON.createParser(object);
                JsonGenerator out = JSON.createGenerator(wrapped)) {
            in.nextToken();
            out.writeStartObject();
            out.writeStringField("host", label.host());
            if (label.id() != null) {
                out.writeStringField("id", withoutAddresses(label.id()));
            }
            out.writeStringField("severity", label.severity().label());
            out.writeStringField("message", addresses ? label.message() : withoutAddresses(label.message()));
            while (in.nextToken() != null) {
                if (!withheld.isEmpty()
                        && in.currentToken() == JsonToken.VALUE_STRING
                        && withheld.contains(in.getParsingContext().pathAsPointer())) {
                    out.writeNull();
                } else {
                    copy(in, out);
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return wrapped.toByteArray();
    }

    private void copy(JsonParser in, JsonGenerator out) throws IOException {
        if (addresses) {
            out.copyCurrentEvent(in);
        } else if (in.currentToken() == JsonToken.VALUE_STRING) {
            String text = in.getText();
            out.writeString(
                    KernelAddresses.IN_TEXT.matcher(text).matches() || isCode(in) ? null : withoutAddresses(text));
        } else if (in.currentToken() == JsonToken.VALUE_NUMBER_INT && isAddress(in)) {
            out.writeNull();
        } else {
            out.copyCurrentEvent(in);
        }
    }

    private static String withoutAddresses(String text) {
        return KernelAddresses.IN_TEXT.matcher(text).replaceAll("(address)");
    }

    private static boolean isCode(JsonParser in) throws IOException {
        String name = in.currentName();
        return name != null && CODE.contains(name) && in.getParsingContext().getNestingDepth() == 1;
    }

    /** A pointer that an argument, a result or a field holds as an integer, signed or not. */
    private static boolean isAddress(JsonParser in) throws IOException {
        long value = in.getNumberValue().longValue();
        return value >> 56 == -1 && value < LAST_ADDRESS;
    }
}
