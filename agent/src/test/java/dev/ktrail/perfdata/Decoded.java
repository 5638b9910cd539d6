package dev.ktrail.perfdata;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.Decoder;
import dev.ktrail.decode.Listener;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.Batch;
import dev.ktrail.format.BatchSource;
import dev.ktrail.format.Recording;
import dev.ktrail.output.Out;
import dev.ktrail.output.OutputFormat;
import dev.ktrail.output.records.RecordPrinter;
import dev.ktrail.testing.Json;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What {@code decode --format json} makes of a perf.data, without starting the program. */
public record Decoded(List<Map<String, Object>> lines, List<String> damage, List<String> warnings, Context context) {
    public static Decoded of(Path path) {
        return of(path, null);
    }

    static Decoded of(Path path, @Nullable Path kallsyms) {
        Context context = new Context();
        List<String> warnings = new ArrayList<>();
        List<String> damage = new ArrayList<>();
        Recording recording = PerfData.open(path, kallsyms, warnings::add);
        byte[] json = Out.render(out -> damage.addAll(
                replay(recording, context, new RecordPrinter(context, TimeRange.ALL, OutputFormat.JSON, out))));
        return new Decoded(Json.lines(new String(json, StandardCharsets.UTF_8)), damage, warnings, context);
    }

    /** Returns the damage. */
    static List<String> replay(Recording recording, Context context, Listener listener) {
        Decoder decoder = new Decoder(context, listener);
        try (BatchSource source = recording.read(Recording.Query.everything())) {
            for (Batch batch = source.next(); batch != null; batch = source.next()) {
                decoder.accept(batch);
            }
            decoder.finish();
            return source.damage().stream().map(BatchSource.Damage::problem).toList();
        }
    }

    public List<Map<String, Object>> ofType(String type) {
        return lines.stream().filter(line -> type.equals(line.get("type"))).toList();
    }
}
