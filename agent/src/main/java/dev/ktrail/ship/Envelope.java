package dev.ktrail.ship;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.ktrail.output.KernelAddresses;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Set;
import java.util.regex.Matcher;
import org.jspecify.annotations.Nullable;

/**
 * Makes a printed JSON object fit to leave its host: adds the host, and takes out kernel addresses unless they are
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

    /** @param id added unless null; timeline events bring their own */
    byte[] wrap(byte[] object, String host, @Nullable String id) {
        ByteArrayOutputStream wrapped = new ByteArrayOutputStream(object.length + 128);
        try (JsonParser in = JSON.createParser(object);
                JsonGenerator out = JSON.createGenerator(wrapped)) {
            in.nextToken();
            out.writeStartObject();
            out.writeStringField("host", host);
            if (id != null) {
                out.writeStringField("id", KernelAddresses.IN_TEXT.matcher(id).replaceAll("(address)"));
            }
            while (in.nextToken() != null) {
                copy(in, out);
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
            Matcher found = KernelAddresses.IN_TEXT.matcher(in.getText());
            out.writeString(found.matches() || isCode(in) ? null : found.replaceAll("(address)"));
        } else if (in.currentToken() == JsonToken.VALUE_NUMBER_INT && isAddress(in)) {
            out.writeNull();
        } else {
            out.copyCurrentEvent(in);
        }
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
