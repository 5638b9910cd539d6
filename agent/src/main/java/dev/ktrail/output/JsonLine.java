package dev.ktrail.output;

import dev.ktrail.decode.Moment;
import org.jspecify.annotations.Nullable;

/**
 * Writes JSON objects, one a line, in the product's conventions: addresses and bytes in hex, exact integers, null for
 * the unknown. A key is null inside an array.
 */
public final class JsonLine {
    private final Out out;
    private final TimeWriter times = TimeWriter.utc();
    private boolean first = true;

    public JsonLine(Out out) {
        this.out = out;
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
        time("time", moment).string("boot_id", moment.bootId());
        key("mono_ns").put('"').decimal(moment.monoNs()).put('"');
        return this;
    }

    public JsonLine time(@Nullable String key, @Nullable Moment moment) {
        key(key);
        timeValue(moment);
        return this;
    }

    /** A time alone, for a caller that has written the key itself. */
    public void timeValue(@Nullable Moment moment) {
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
        return key == null ? out : out.put('"').put(Escapes.forJson(key)).put('"').put(':');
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
