package dev.ktrail.output;

import dev.ktrail.decode.DatedGap;
import dev.ktrail.decode.Moment;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.Units;
import dev.ktrail.format.fact.Gap;

/** How every command shows a gap. */
public final class GapOutput {
    private GapOutput() {}

    /** Adds a gap's fields to an open object. */
    public static JsonLine fields(JsonLine json, DatedGap dated) {
        Gap gap = dated.gap();
        RecordStream stream = gap.stream();
        return json.string("stream", stream == null ? null : stream.label())
                .number("cpu", gap.cpu())
                .string("probe", gap.probe())
                .number("count", gap.count())
                .time("from", dated.from())
                .time("to", dated.to())
                .string("reason", gap.reason().label());
    }

    /** Writes the gaps that qualify an answer, a line each. */
    public static void print(Out out, OutputFormat format, Iterable<DatedGap> gaps) {
        JsonLine json = new JsonLine(out);
        TimeWriter times = TimeWriter.local();
        for (DatedGap gap : gaps) {
            if (format == OutputFormat.JSON) {
                fields(json.begin("gap"), gap).end();
            } else {
                out.put("gap: ").name(describe(gap, times)).put('\n');
            }
        }
    }

    /** Such as {@code ring_full, 120 records lost, samples, cpu 1, from … for 3.10ms}; not escaped. */
    public static String describe(DatedGap dated, TimeWriter times) {
        Gap gap = dated.gap();
        StringBuilder text = new StringBuilder(gap.reason().label());
        Long count = gap.count();
        if (count != null) {
            text.append(", ").append(count).append(count == 1 ? " record lost" : " records lost");
        }
        if (gap.stream() != null) {
            text.append(", ").append(gap.stream().label());
        }
        if (gap.cpu() != null) {
            text.append(", cpu ").append(gap.cpu());
        }
        if (gap.probe() != null) {
            text.append(", ").append(gap.probe());
        }
        Moment from = dated.from();
        Moment to = dated.to();
        if (from != null) {
            text.append(", from ").append(times.millis(from));
        }
        if (to == null) {
            return text.append(", still open").toString();
        }
        return text.append(
                        from == null
                                ? ", until " + times.millis(to)
                                : " for " + Units.formatDuration(Math.max(0, to.wallNs() - from.wallNs())))
                .toString();
    }
}
