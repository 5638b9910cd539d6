package dev.ktrail.output.summary;

import dev.ktrail.format.Units;
import dev.ktrail.model.calls.Breakdowns;
import dev.ktrail.model.calls.Latency;
import dev.ktrail.model.calls.ProbeStats;
import dev.ktrail.output.JsonLine;
import dev.ktrail.output.Out;
import dev.ktrail.output.Table;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The answer of {@code stats}. */
public final class StatsOutput {
    private static final int BAR_WIDTH = 40;

    private record Percentile(String name, double percent) {}

    private static final List<Percentile> PERCENTILES = List.of(
            new Percentile("p50", 50),
            new Percentile("p90", 90),
            new Percentile("p99", 99),
            new Percentile("p999", 99.9));

    private StatsOutput() {}

    public static void json(Out out, List<ProbeStats> probes, Breakdowns breakdowns) {
        JsonLine json = new JsonLine(out);
        for (ProbeStats probe : probes) {
            json.begin("probe_stats").string("probe", probe.probe()).string("function", probe.function());
            json.ifKnown("demangled", probe.demangled());
            json.number("hits", probe.hits()).number("unmatched_entries", probe.unmatchedEntries());
            latency(json, probe.latency());
            json.beginArray("processes");
            for (ProbeStats.ProcessHits process : probe.processes()) {
                json.beginObject(null).number("pid", process.pid()).string("comm", process.comm());
                json.number("hits", process.hits()).endObject();
            }
            BreakdownOutput.json(json.endArray(), breakdowns.of(probe));
            json.end();
        }
    }

    private static void latency(JsonLine json, @Nullable Latency latency) {
        if (latency == null) {
            json.unknown("latency");
            return;
        }
        json.beginObject("latency").number("calls", latency.calls());
        json.number("min_ns", latency.minNs()).number("mean_ns", latency.meanNs());
        for (Percentile percentile : PERCENTILES) {
            json.number(percentile.name() + "_ns", latency.percentileNs(percentile.percent()));
        }
        json.number("max_ns", latency.maxNs()).beginArray("histogram");
        for (Latency.Bucket bucket : latency.buckets()) {
            json.beginObject(null).number("from_ns", bucket.fromNs()).number("to_ns", bucket.toNs());
            json.number("count", bucket.count()).endObject();
        }
        json.endArray().endObject();
    }

    /** Each probe with its {@code top} busiest processes; then, for each, its callers, values and latency. */
    public static void text(Out out, List<ProbeStats> probes, Breakdowns breakdowns, int top) {
        Table table = new Table("HITS", "PROBE, PROCESS").alignRight(0);
        for (ProbeStats probe : probes) {
            table.row(Long.toString(probe.hits()), title(probe));
            processes(table, probe.processes(), top);
        }
        table.print(out);
        for (ProbeStats probe : probes) {
            BreakdownOutput.text(out, title(probe), breakdowns.of(probe), top);
            if (probe.latency() != null || probe.unmatchedEntries() > 0) {
                calls(out, probe);
            }
        }
    }

    private static void processes(Table table, List<ProbeStats.ProcessHits> processes, int top) {
        long others = 0;
        for (int i = 0; i < processes.size(); i++) {
            ProbeStats.ProcessHits process = processes.get(i);
            if (i < top && process.pid() != null) {
                String comm = Objects.requireNonNullElse(process.comm(), "?");
                table.row(Long.toString(process.hits()), "  " + comm + "[" + process.pid() + "]");
            } else {
                others += process.hits();
            }
        }
        if (others > 0 && top > 0) {
            table.row(Long.toString(others), "  other processes");
        }
    }

    private static void calls(Out out, ProbeStats probe) {
        Latency latency = probe.latency();
        out.put('\n').name(title(probe)).line(": " + (latency == null ? 0 : latency.calls()) + " paired calls");
        if (probe.unmatchedEntries() > 0) {
            out.line("  " + probe.unmatchedEntries()
                    + " unmatched entries: the return was missed, fell in a gap, or came after the recording");
        }
        if (latency == null) {
            return;
        }
        out.put("  min " + Units.formatDuration(latency.minNs()) + "  mean " + Units.formatDuration(latency.meanNs()));
        for (Percentile percentile : PERCENTILES) {
            out.put("  " + percentile.name() + " " + Units.formatDuration(latency.percentileNs(percentile.percent())));
        }
        out.line("  max " + Units.formatDuration(latency.maxNs()));
        histogram(out, latency.buckets());
    }

    private static void histogram(Out out, List<Latency.Bucket> buckets) {
        long most = buckets.stream().mapToLong(Latency.Bucket::count).max().orElse(1);
        Table table = new Table("", "FROM", "BELOW", "CALLS", "").alignRight(1, 2, 3);
        for (Latency.Bucket bucket : buckets) {
            table.row(
                    "",
                    Units.formatDuration(bucket.fromNs()),
                    Units.formatDuration(bucket.toNs()),
                    Long.toString(bucket.count()),
                    "#".repeat((int) Math.ceilDiv(bucket.count() * BAR_WIDTH, most)));
        }
        table.print(out);
    }

    /** The probe as typed and, where that does not name it, the function. */
    private static String title(ProbeStats stats) {
        String probe = Objects.requireNonNullElse(stats.probe(), "(unknown event)");
        String function = stats.name();
        boolean named = function == null || probe.endsWith(":" + function) || probe.contains(":" + function + "+");
        return named ? probe : probe + " " + function;
    }
}
