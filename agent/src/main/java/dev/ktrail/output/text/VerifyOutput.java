package dev.ktrail.output.text;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.Location;
import dev.ktrail.decode.Moment;
import dev.ktrail.format.Units;
import dev.ktrail.model.text.Disassembly;
import dev.ktrail.model.text.KernelText;
import dev.ktrail.model.text.TextMismatch;
import dev.ktrail.model.text.TextMismatch.Cause;
import dev.ktrail.output.JsonLine;
import dev.ktrail.output.Out;
import java.util.List;

/** Prints what {@code verify} found: each mismatch, then a summary. */
public final class VerifyOutput {
    /** Lock prefixes and lost storms come by the thousand. JSON has them all. */
    private static final int MAX_EXPLAINED_SHOWN = 20;

    private final Context context;
    private final List<TextMismatch> mismatches;
    private final Moment at;
    private final int comparedBytes;

    public VerifyOutput(Context context, List<TextMismatch> mismatches, Moment at, int comparedBytes) {
        this.context = context;
        this.mismatches = mismatches;
        this.at = at;
        this.comparedBytes = comparedBytes;
    }

    public long bytes(Cause cause) {
        return of(cause).stream().mapToLong(TextMismatch::changedBytes).sum();
    }

    public void json(Out out) {
        JsonLine json = new JsonLine(out);
        for (TextMismatch mismatch : mismatches) {
            MismatchOutput.fields(json.begin("text_mismatch").at(at), mismatch).end();
        }
        json.begin("verify").at(at).number("compared_bytes", comparedBytes);
        for (Cause cause : Cause.values()) {
            json.number(cause.label() + "_bytes", bytes(cause));
        }
        json.end();
    }

    /** Alarms come last, next to the summary. */
    public void text(Out out, KernelText text, boolean colour) {
        DisassemblyOutput listing = new DisassemblyOutput(out, colour);
        for (Cause cause : Cause.values()) {
            List<TextMismatch> all = of(cause);
            int shown = cause == Cause.UNEXPLAINED ? all.size() : Math.min(all.size(), MAX_EXPLAINED_SHOWN);
            for (TextMismatch mismatch : all.subList(0, shown)) {
                out.name(MismatchOutput.describe(mismatch)).put('\n');
                Location location = mismatch.location();
                listing.lines(
                        Disassembly.changedBy(context, text, mismatch),
                        mismatch.address() - (location == null ? 0 : location.offset()));
            }
            if (shown < all.size()) {
                out.line("and " + (all.size() - shown) + " more " + cause.label() + "; --format json lists them all");
            }
        }
        out.put("compared " + Units.formatSize(comparedBytes) + " of kernel text: ");
        out.line(
                mismatches.isEmpty()
                        ? "every byte is as recorded"
                        : count(Cause.UNEXPLAINED) + " unexplained, " + count(Cause.DURING_GAP)
                                + " changed during a gap, " + count(Cause.KNOWN_SILENT) + " in known silent patches"
                                + (bytes(Cause.UNREPORTED) == 0
                                        ? ""
                                        : ", " + count(Cause.UNREPORTED) + " that the kernel may not have reported"));
    }

    private String count(Cause cause) {
        long bytes = bytes(cause);
        return bytes + (bytes == 1 ? " byte" : " bytes");
    }

    private List<TextMismatch> of(Cause cause) {
        return mismatches.stream().filter(mismatch -> mismatch.cause() == cause).toList();
    }
}
