package dev.ktrail.output;

import dev.ktrail.decode.Location;
import dev.ktrail.decode.Moment;
import java.nio.charset.StandardCharsets;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Writes JSON objects, one a line, in the product's conventions: addresses and bytes in hex, exact integers, null for
 * the unknown. A key is null inside an array.
 */
public final class JsonLine {
    private static final byte[] TIME = ",\"time\":".getBytes(StandardCharsets.US_ASCII);

    private final Out out;
    private final TimeWriter times = TimeWriter.utc();
    private boolean first = true;
    private @Nullable String bootId;
    private byte[] afterTime = afterTime(null);

    public JsonLine(Out out) {
        this.out = out;
    }

    /** A line's start, encoded ahead for {@link #begin(byte[])}. */
    public static byte[] opening(String type) {
        return Out.render(out -> new JsonLine(out).begin(type));
    }

    /** Members encoded ahead, each after a comma, to be put into an object that already has some. */
    public static byte[] members(Consumer<JsonLine> writer) {
        return Out.render(out -> {
            JsonLine json = new JsonLine(out);
            json.first = false;
            writer.accept(json);
        });
    }

    public JsonLine begin(byte[] opening) {
        out.put(opening);
        first = false;
        return this;
    }

    public JsonLine begin(String type) {
        first = true;
        return beginObject(null).string("type", type);
    }

    public void end() {
        out.put('}').put('\n');
    }

    /** The three fields of whatever happened at a time. */
    public JsonLine at(Moment moment) {
        if (!Objects.equals(bootId, moment.bootId())) {
            bootId = moment.bootId();
            afterTime = afterTime(bootId);
        }
        if (first) {
            key("time");
        } else {
            out.put(TIME);
        }
        timeValue(moment);
        out.put(afterTime).decimal(moment.monoNs()).put('"');
        return this;
    }

    private static byte[] afterTime(@Nullable String bootId) {
        String value = bootId == null ? "null" : '"' + Escapes.forJson(bootId) + '"';
        return (",\"boot_id\":" + value + ",\"mono_ns\":\"").getBytes(StandardCharsets.UTF_8);
    }

    public JsonLine time(@Nullable String key, @Nullable Moment moment) {
        key(key);
        timeValue(moment);
        return this;
    }

    private void timeValue(@Nullable Moment moment) {
        if (moment == null || !moment.dated()) {
            out.put("null");
        } else {
            times.write(out.put('"'), moment).put('Z').put('"');
        }
    }

    public JsonLine string(@Nullable String key, @Nullable String value) {
        if (value == null) {
            return unknown(key);
        }
        key(key).put('"').put(Escapes.forJson(value)).put('"');
        return this;
    }

    /** A member that most lines have no use for, and so lack. */
    public JsonLine ifKnown(String key, @Nullable String value) {
        return value == null ? this : string(key, value);
    }

    public JsonLine number(@Nullable String key, long value) {
        key(key).decimal(value);
        return this;
    }

    /** An {@link Integer} or a {@link Long}. */
    public JsonLine number(@Nullable String key, @Nullable Number value) {
        return value == null ? unknown(key) : number(key, value.longValue());
    }

    public JsonLine bool(@Nullable String key, @Nullable Boolean value) {
        key(key).put(String.valueOf(value));
        return this;
    }

    public JsonLine address(@Nullable String key, @Nullable Long value) {
        if (value == null) {
            return unknown(key);
        }
        key(key).put('"').address(value).put('"');
        return this;
    }

    /** The fields that name an address. */
    public JsonLine place(@Nullable Location location) {
        return location == null
                ? unknown("symbol").unknown("offset").unknown("module")
                : string("symbol", location.symbol())
                        .ifKnown("demangled", location.demangled())
                        .number("offset", location.offset())
                        .string("module", location.module());
    }

    public JsonLine bytes(@Nullable String key, byte @Nullable [] value) {
        if (value == null) {
            return unknown(key);
        }
        key(key).put('"').hex(value).put('"');
        return this;
    }

    public JsonLine unknown(@Nullable String key) {
        key(key).put("null");
        return this;
    }

    public JsonLine beginObject(@Nullable String key) {
        return open(key, '{');
    }

    public JsonLine endObject() {
        return close('}');
    }

    public JsonLine beginArray(@Nullable String key) {
        return open(key, '[');
    }

    public JsonLine endArray() {
        return close(']');
    }

    /** Starts a member; the caller writes its value. */
    public Out key(@Nullable String key) {
        if (!first) {
            out.put(',');
        }
        first = false;
        return key == null
                ? out
                : out.put('"').put(Escapes.forJson(key)).put('"').put(':');
    }

    private JsonLine open(@Nullable String key, char bracket) {
        key(key).put(bracket);
        first = true;
        return this;
    }

    private JsonLine close(char bracket) {
        out.put(bracket);
        first = false;
        return this;
    }
}
