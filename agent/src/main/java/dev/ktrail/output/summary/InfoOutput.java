package dev.ktrail.output.summary;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.DatedGap;
import dev.ktrail.format.BatchSource.Damage;
import dev.ktrail.format.Units;
import dev.ktrail.format.fact.Feature;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.model.contents.Contents;
import dev.ktrail.output.GapOutput;
import dev.ktrail.output.JsonLine;
import dev.ktrail.output.Out;
import dev.ktrail.output.TimeWriter;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The answer of {@code info}, once the whole recording has been read. Host and kernel are the last run's. */
public record InfoOutput(Context context, Contents contents, List<Damage> damage, long bytes) {
    /** Text lists this many of the latest runs and gaps; JSON has them all. */
    private static final int SHOWN = 10;

    private static final int LABEL_WIDTH = 10;

    public void json(Out out) {
        List<Contents.Run> runs = contents.runs();
        JsonLine json = new JsonLine(out).begin("info");
        json.string("host", context.run().host()).string("kernel", context.run().kernelRelease());
        json.time("from", runs.isEmpty() ? null : runs.getFirst().from());
        json.time("to", runs.isEmpty() ? null : runs.getLast().to());
        json.number("boots", boots()).number("samples", contents.samples());
        json.number("lost", context.gaps().lostRecords())
                .number("gaps", context.gaps().count());
        json.number("damaged_batches", damagedBatches()).number("bytes", bytes);
        json.beginObject("records");
        contents.records().forEach(json::number);
        json.endObject().beginArray("probes");
        contents.probes().forEach(probe -> json.string(null, probe));
        json.endArray().beginArray("runs");
        runs.forEach(run -> run(json, run));
        json.endArray().beginArray("features");
        for (Feature feature : context.features()) {
            json.beginObject(null).string("name", feature.name()).bool("available", feature.available());
            json.string("detail", feature.detail()).endObject();
        }
        json.endArray().beginArray("gap_list");
        for (DatedGap gap : context.gaps().all()) {
            GapOutput.fields(json.beginObject(null), gap).endObject();
        }
        json.endArray().beginArray("damage");
        for (Damage found : damage) {
            json.beginObject(null).string("file", found.file());
            json.string("problem", found.problem()).endObject();
        }
        json.endArray().end();
    }

    private static void run(JsonLine json, Contents.Run run) {
        RunStarted started = run.started();
        json.beginObject(null).time("from", run.from()).time("to", run.to());
        json.string("host", started.host()).string("boot_id", started.bootId());
        json.string("kernel", started.kernelRelease()).string("kernel_build_id", started.kernelBuildId());
        json.string("recorder", started.recorder()).number("cpus", started.cpus());
        json.string("ended", run.ended()).endObject();
    }

    public void text(Out out) {
        TimeWriter times = TimeWriter.local();
        List<Contents.Run> runs = contents.runs();
        row(out, "host", context.run().host());
        row(out, "kernel", context.run().kernelRelease());
        if (!runs.isEmpty()) {
            row(out, "from", times.millis(runs.getFirst().from()));
            row(out, "to", times.millis(runs.getLast().to()));
        }
        row(out, "size", Units.formatSize(bytes));
        row(out, "boots", Long.toString(boots()));
        row(out, "runs", Integer.toString(runs.size()));
        latest(runs).forEach(run -> row(out, "", describe(run, times)));
        row(out, "probes", contents.probes().isEmpty() ? "none" : String.join(", ", contents.probes()));
        row(out, "records", records());
        row(out, "lost", Long.toString(context.gaps().lostRecords()));
        row(out, "gaps", Long.toString(context.gaps().count()));
        latest(context.gaps().all()).forEach(gap -> row(out, "", GapOutput.describe(gap, times)));
        row(out, "damage", damage.isEmpty() ? "none" : "batches unreadable: " + damagedBatches());
        for (Feature feature : context.features()) {
            if (!Boolean.TRUE.equals(feature.available())) {
                String detail = feature.detail() == null ? "" : ": " + feature.detail();
                row(out, feature.available() == null ? "unproven" : "missing", feature.name() + detail);
            }
        }
    }

    private String records() {
        return contents.records().isEmpty()
                ? "none"
                : contents.records().entrySet().stream()
                        .map(count -> count.getValue() + " " + count.getKey())
                        .collect(Collectors.joining(", "));
    }

    private static String describe(Contents.Run run, TimeWriter times) {
        return times.millis(run.from()) + " for "
                + Units.formatDuration(run.to().monoNs() - run.from().monoNs()) + ", boot "
                + Objects.requireNonNullElse(run.started().bootId(), "unknown") + ", "
                + (run.ended() == null ? "still running or killed" : "ended: " + run.ended());
    }

    private long boots() {
        return contents.runs().stream()
                .map(run -> run.started().bootId())
                .distinct()
                .count();
    }

    private long damagedBatches() {
        return damage.stream().mapToLong(Damage::batches).sum();
    }

    private static <T> List<T> latest(List<T> all) {
        return all.subList(Math.max(0, all.size() - SHOWN), all.size());
    }

    private static void row(Out out, String label, @Nullable String value) {
        out.put(label + " ".repeat(LABEL_WIDTH - label.length()));
        out.name(value == null ? "unknown" : value).put('\n');
    }
}
