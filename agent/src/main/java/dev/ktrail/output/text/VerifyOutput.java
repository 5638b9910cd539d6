package dev.ktrail.output.text;

import dev.ktrail.decode.Location;
import dev.ktrail.decode.Moment;
import dev.ktrail.format.Units;
import dev.ktrail.format.fact.CodeCheck;
import dev.ktrail.model.text.TextMismatch;
import dev.ktrail.model.text.TextMismatch.Cause;
import dev.ktrail.output.JsonLine;
import dev.ktrail.output.Out;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;

/** Prints what {@code verify} found: each mismatch, then a summary. */
public final class VerifyOutput {
    /** Lock prefixes and lost storms come by the thousand. JSON has them all. */
    private static final int MAX_EXPLAINED_SHOWN = 20;

    private static final Map<Cause, String> EXPLANATIONS = new EnumMap<>(Map.of(
            Cause.KNOWN_SILENT,
            " in known silent patches",
            Cause.DURING_GAP,
            " changed during a gap",
            Cause.UNREPORTED,
            " that the kernel may not have reported"));

    private final List<TextMismatch> mismatches;
    private final Moment at;
    private final List<CodeCheck.Checked> regions;
    private final List<String> hiddenModules;

    public VerifyOutput(
            List<TextMismatch> mismatches, List<String> hiddenModules, Moment at, List<CodeCheck.Checked> regions) {
        this.hiddenModules = hiddenModules;
        this.mismatches = mismatches;
        this.at = at;
        this.regions = regions;
    }

    public long bytes(Cause cause) {
        return of(cause).stream().mapToLong(TextMismatch::changedBytes).sum();
    }

    public void json(Out out) {
        JsonLine json = new JsonLine(out);
        for (TextMismatch mismatch : mismatches) {
            MismatchOutput.fields(json.begin("text_mismatch").at(at), mismatch).end();
        }
        hiddenModules.forEach(module ->
                json.begin("module_hidden").at(at).string("module", module).end());
        json.begin("verify").at(at).number("compared_bytes", total(CodeCheck.Checked::bytes));
        for (Cause cause : Cause.values()) {
            json.number(cause.label() + "_bytes", bytes(cause));
        }
        json.beginArray("regions");
        regions.forEach(part -> RegionOutput.json(json, part));
        json.endArray().end();
    }

    private long total(ToLongFunction<CodeCheck.Checked> bytes) {
        return regions.stream().mapToLong(bytes).sum();
    }

    /** Alarms come last, next to the summary. */
    public void text(Out out, boolean colour) {
        regions.forEach(part -> RegionOutput.text(out, part));
        DisassemblyOutput listing = new DisassemblyOutput(out, colour);
        for (Cause cause : Cause.values()) {
            List<TextMismatch> all = of(cause);
            int shown = cause == Cause.UNEXPLAINED ? all.size() : Math.min(all.size(), MAX_EXPLAINED_SHOWN);
            for (TextMismatch mismatch : all.subList(0, shown)) {
                String target = MismatchOutput.target(mismatch);
                out.name(MismatchOutput.describe(mismatch) + (target == null ? "" : "  " + target))
                        .put('\n');
                Location location = mismatch.location();
                listing.lines(mismatch.lines(), mismatch.address() - (location == null ? 0 : location.offset()));
            }
            if (shown < all.size()) {
                out.line("and " + (all.size() - shown) + " more " + cause.label() + "; --format json lists them all");
            }
        }
        hiddenModules.forEach(
                module -> out.name("module " + module + " is hidden: it is in the kernel, but not on its list")
                        .put('\n'));
        out.line(summary());
    }

    private String summary() {
        long compared = total(CodeCheck.Checked::bytes);
        long withFiles = total(CodeCheck.Checked::fileBytes);
        if (compared == 0) {
            return "compared nothing";
        }
        StringBuilder line = new StringBuilder("compared " + Units.formatSize(compared));
        line.append(
                withFiles == 0
                        ? " with the recording"
                        : withFiles == compared
                                ? " with the vendor's files"
                                : ", " + Units.formatSize(withFiles) + " of it with the vendor's files");
        line.append(": ").append(count(Cause.UNEXPLAINED)).append(" unexplained");
        EXPLANATIONS.forEach((cause, words) -> line.append(bytes(cause) == 0 ? "" : ", " + count(cause) + words));
        boolean textLeftOut =
                regions.stream().anyMatch(part -> part.region() == CodeCheck.Region.TEXT && part.bytes() == 0);
        return line + (textLeftOut ? "; the kernel's own code was not compared" : "");
    }

    private String count(Cause cause) {
        long bytes = bytes(cause);
        return bytes + (bytes == 1 ? " byte" : " bytes");
    }

    private List<TextMismatch> of(Cause cause) {
        return mismatches.stream().filter(mismatch -> mismatch.cause() == cause).toList();
    }
}
