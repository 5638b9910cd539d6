package dev.ktrail.model.text;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.Location;
import dev.ktrail.format.fact.CodeCheck;
import dev.ktrail.format.fact.CodeCheck.Deviation;
import dev.ktrail.format.fact.CodeCheck.Reference;
import dev.ktrail.format.fact.CodeCheck.Region;
import dev.ktrail.model.text.TextMismatch.Cause;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a run's latest {@link CodeCheck} found. */
final class CheckedCode {
    private final Context context;
    private @Nullable CodeCheck check;
    private List<Deviation> deviations = List.of();

    /** The bytes around a finding may change while it stands. */
    private record Identity(long address, String bytes, boolean afterGap) {
        Identity(Deviation found) {
            this(found.place().address(), HexFormat.of().formatHex(found.newBytes()), found.afterGap());
        }
    }

    CheckedCode(Context context) {
        this.context = context;
    }

    @Nullable
    CodeCheck check() {
        return check;
    }

    /** Takes the next one, and returns what is new among those that {@link #standAlone}. */
    List<TextMismatch> take(CodeCheck next, boolean hasBaseline) {
        Set<Identity> known = deviations.stream().map(Identity::new).collect(Collectors.toSet());
        deviations = next.deviations();
        check = next;
        return standAlone(hasBaseline)
                .filter(found -> !known.contains(new Identity(found)))
                .map(this::describe)
                .toList();
    }

    List<TextMismatch> all() {
        return deviations.stream().map(this::describe).toList();
    }

    /** @param doubted whether the kernel may patch without a record */
    long unexplainedBytes(boolean hasBaseline, boolean doubted) {
        return standAlone(hasBaseline)
                .filter(found ->
                        cause(found) == Cause.UNEXPLAINED && !(doubted && found.reference() == Reference.RECORDING))
                .mapToLong(found -> TextMismatch.changedBytes(found.oldBytes(), found.newBytes()))
                .sum();
    }

    /** Makes an alarm of each finding in the image's code that the scans bear out, and returns those that were none yet. */
    List<TextMismatch> imposeOn(ImageText image) {
        List<TextMismatch> news = new ArrayList<>();
        for (Deviation found : deviations) {
            if (found.region() == Region.TEXT
                    && image.impose(found.place().address(), found.oldBytes(), found.newBytes())) {
                news.add(describe(found));
            }
        }
        return news;
    }

    /** Those in the image's code are left to its baseline, if there is one. */
    private Stream<Deviation> standAlone(boolean hasBaseline) {
        return deviations.stream().filter(found -> !hasBaseline || found.region() != Region.TEXT);
    }

    private static Cause cause(Deviation found) {
        if (found.reference() == Reference.RECORDING
                && found.code()
                && SilentPatches.explain(found.oldBytes(), found.newBytes(), true)) {
            return Cause.KNOWN_SILENT;
        }
        return found.afterGap() ? Cause.DURING_GAP : Cause.UNEXPLAINED;
    }

    private TextMismatch describe(Deviation found) {
        long address = found.place().address();
        Location location = context.kernelSymbols().resolve(address);
        if (found.module() != null
                && (location == null
                        || location.symbol() == null
                        || !found.module().equals(location.module()))) {
            location = new Location(null, found.offset(), found.module());
        }
        Disassembler disassembler = new Disassembler(context.kernelSymbols());
        List<Disassembler.Line> lines = found.code()
                ? disassembler.disassemble(Code.of(found), false).stream()
                        .filter(line ->
                                line.changed() && line.address() < found.place().end())
                        .toList()
                : disassembler.changedWords(Code.of(found));
        return new TextMismatch(
                context.now(),
                address,
                location,
                found.oldBytes(),
                found.newBytes(),
                cause(found),
                found.region(),
                found.reference(),
                lines);
    }
}
