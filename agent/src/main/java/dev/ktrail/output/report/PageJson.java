package dev.ktrail.output.report;

import dev.ktrail.output.Escapes;
import dev.ktrail.output.JsonLine;
import dev.ktrail.output.Out;
import java.util.Collection;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** JSON that is safe inside the page: every string is redacted, and none can end the element. A key is null in an array. */
final class PageJson {
    private final JsonLine json;
    private final ReportScope scope;
    private final Redaction redaction;

    PageJson(Out out, ReportScope scope, Redaction redaction) {
        this.json = new JsonLine(out);
        this.scope = scope;
        this.redaction = redaction;
    }

    Redaction redaction() {
        return redaction;
    }

    /** The wall-clock millisecond from which times count; nanoseconds since the epoch would not fit a script's numbers. */
    long zeroMs() {
        return Math.floorDiv(scope.fromNs(), 1_000_000);
    }

    /** In whole microseconds after {@link #zeroMs}. */
    PageJson time(String key, long wallNs) {
        return number(key, Math.floorDiv(wallNs, 1000) - zeroMs() * 1000);
    }

    /** Where something is drawn: its time, or the nearer edge of the report. */
    PageJson position(String key, long wallNs) {
        return time(key, Math.clamp(wallNs, scope.fromNs(), scope.toNs()));
    }

    PageJson number(@Nullable String key, @Nullable Number value) {
        json.number(key, value);
        return this;
    }

    PageJson bool(@Nullable String key, boolean value) {
        json.bool(key, value);
        return this;
    }

    /** Null is written as an empty string. */
    PageJson text(@Nullable String key, @Nullable String value) {
        String escaped = value == null ? "" : Escapes.forJson(redaction.text(value));
        json.key(key).put('"').put(escaped.replace("<", "\\u003c")).put('"');
        return this;
    }

    PageJson texts(String key, List<String> values) {
        return array(key, () -> values.forEach(value -> text(null, value)));
    }

    /** An array with an object for each item. */
    <T> PageJson list(String key, Collection<T> items, Consumer<T> fields) {
        return array(key, () -> items.forEach(item -> object(null, () -> fields.accept(item))));
    }

    PageJson array(@Nullable String key, Runnable elements) {
        json.beginArray(key);
        elements.run();
        json.endArray();
        return this;
    }

    PageJson object(@Nullable String key, Runnable fields) {
        json.beginObject(key);
        fields.run();
        json.endObject();
        return this;
    }
}
