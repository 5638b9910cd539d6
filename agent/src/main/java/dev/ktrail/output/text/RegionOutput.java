package dev.ktrail.output.text;

import dev.ktrail.format.Units;
import dev.ktrail.format.fact.CodeCheck.Checked;
import dev.ktrail.format.fact.CodeCheck.Reference;
import dev.ktrail.format.fact.CodeCheck.Shortfall;
import dev.ktrail.output.JsonLine;
import dev.ktrail.output.Out;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Prints how much of a region was compared, with what, and why any part was not. */
final class RegionOutput {
    private static final int MAX_MODULES_SHOWN = 6;

    private RegionOutput() {}

    static void json(JsonLine json, Checked part) {
        Reference reference =
                part.fileBytes() > 0 ? Reference.FILE : part.recordingBytes() > 0 ? Reference.RECORDING : null;
        json.beginObject(null)
                .string("region", part.region().label())
                .number("bytes", part.bytes())
                .string("reference", reference == null ? null : reference.label())
                .string("file", part.file())
                .number("files", part.files())
                .number("file_bytes", part.fileBytes())
                .number("recording_bytes", part.recordingBytes())
                .number("unchecked_bytes", part.uncheckedBytes())
                .beginArray("unchecked");
        for (Shortfall gap : part.shortfalls()) {
            json.beginObject(null)
                    .string("reason", gap.reason().label())
                    .string("detail", gap.detail())
                    .number("bytes", gap.bytes() == 0 ? null : Long.valueOf(gap.bytes()))
                    .string("fallback", gap.fellBack() ? Reference.RECORDING.label() : null)
                    .beginArray("modules");
            gap.modules().forEach(module -> json.string(null, module));
            json.endArray().endObject();
        }
        json.endArray().endObject();
    }

    static void text(Out out, Checked part) {
        List<String> references = new ArrayList<>();
        if (part.fileBytes() > 0) {
            references.add(Units.formatSize(part.fileBytes()) + " against "
                    + Objects.requireNonNullElse(part.file(), part.files() + " files"));
        }
        if (part.recordingBytes() > 0) {
            references.add(Units.formatSize(part.recordingBytes()) + " against the recording");
        }
        String nothing = part.shortfalls().isEmpty() ? "none in the kernel" : "not compared";
        out.name("%-12s%s"
                        .formatted(
                                part.region().label(), references.isEmpty() ? nothing : String.join(", ", references)))
                .put('\n');
        for (Shortfall gap : part.shortfalls()) {
            out.name(" ".repeat(12) + (gap.fellBack() ? "no file for " : "left out: ") + subject(gap) + ": "
                            + gap.detail())
                    .put('\n');
        }
    }

    private static String subject(Shortfall gap) {
        List<String> modules = gap.modules();
        String names = modules.size() > MAX_MODULES_SHOWN ? modules.size() + " modules" : String.join(", ", modules);
        String size = gap.bytes() == 0 ? "all" : Units.formatSize(gap.bytes());
        return modules.isEmpty() ? size : size + " of " + names;
    }
}
