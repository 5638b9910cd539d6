package dev.ktrail.output.summary;

import dev.ktrail.decode.Location;
import dev.ktrail.model.calls.ArgumentValue;
import dev.ktrail.model.calls.Breakdowns;
import dev.ktrail.model.calls.Caller;
import dev.ktrail.model.calls.TopCounts;
import dev.ktrail.output.Escapes;
import dev.ktrail.output.JsonLine;
import dev.ktrail.output.Out;
import dev.ktrail.output.Table;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The part of {@code stats} that counts a probe's hits by caller and by argument. */
final class BreakdownOutput {
    private BreakdownOutput() {}

    /** Adds {@code callers} and {@code by} to an open object. */
    static void json(JsonLine json, Breakdowns.Counts counts) {
        TopCounts<Caller> callers = counts.callers();
        if (callers == null) {
            json.unknown("callers");
        } else {
            json.beginObject("callers").bool("inferred", counts.callersInferred());
            rows(json, callers, caller -> caller(json, caller));
        }
        json.beginObject("by");
        counts.values().forEach((name, values) -> rows(json.beginObject(name), values, value -> value(json, value)));
        json.endObject();
    }

    private static <K> void rows(JsonLine json, TopCounts<K> counts, Consumer<@Nullable K> key) {
        json.number("dropped_hits", counts.droppedHits()).beginArray("counts");
        for (TopCounts.Row<K> row : counts.rows()) {
            json.beginObject(null);
            key.accept(row.key());
            json.number("hits", row.hits()).number("max_hits", row.hits() + row.shortfall());
            json.endObject();
        }
        json.endArray().endObject();
    }

    private static void caller(JsonLine json, @Nullable Caller caller) {
        Location location = caller == null ? null : caller.location();
        json.place(location).address("address", caller == null || location != null ? null : caller.address());
    }

    private static void value(JsonLine json, @Nullable ArgumentValue value) {
        if (value != null && value.form() == ArgumentValue.Form.NUMBER) {
            json.key("value").put(value.text());
        } else {
            json.string("value", value == null ? null : value.text());
        }
    }

    /** A table of the {@code top} callers, and one of the {@code top} values for each argument. */
    static void text(Out out, String title, Breakdowns.Counts counts, int top) {
        TopCounts<Caller> callers = counts.callers();
        if (callers != null && top > 0) {
            String doubt = counts.callersInferred() ? " (inferred from user stacks, which may skip one)" : "";
            out.put('\n').name(title).line(": callers" + doubt);
            table(out, "CALLER", callers, Caller::describe, top);
        }
        counts.values().forEach((name, values) -> {
            out.put('\n').name(title).put(": by ").name(name).put('\n');
            table(out, "VALUE", values, BreakdownOutput::describe, top);
        });
    }

    /** A string is quoted as {@code decode} quotes it. */
    private static String describe(ArgumentValue value) {
        return value.form() == ArgumentValue.Form.STRING ? '"' + Escapes.forJson(value.text()) + '"' : value.text();
    }

    private static <K> void table(Out out, String heading, TopCounts<K> counts, Function<K, String> describe, int top) {
        List<TopCounts.Row<K>> rows = counts.rows();
        int shown = Math.min(top, rows.size());
        Table table = new Table("", "HITS", heading).alignRight(1);
        for (TopCounts.Row<K> row : rows.subList(0, shown)) {
            K key = row.key();
            String hits = row.hits() + (row.shortfall() == 0 ? "" : ".." + (row.hits() + row.shortfall()));
            table.row("", hits, key == null ? "?" : describe.apply(key));
        }
        long others = rows.stream().skip(shown).mapToLong(TopCounts.Row::hits).sum() + counts.droppedHits();
        if (others > 0) {
            table.row("", Long.toString(others), counts.droppedHits() > 0 ? "others" : rows.size() - shown + " more");
        }
        table.print(out);
        if (counts.droppedHits() > 0) {
            out.line("  too many different ones to keep: rare ones with " + counts.droppedHits()
                    + " hits in all were dropped, each with at most " + counts.mostOfDropped());
        }
    }
}
