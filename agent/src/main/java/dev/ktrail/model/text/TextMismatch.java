package dev.ktrail.model.text;

import dev.ktrail.decode.Location;
import dev.ktrail.decode.Moment;
import dev.ktrail.format.fact.CodeCheck;
import dev.ktrail.format.fact.CodeCheck.Reference;
import dev.ktrail.format.fact.CodeCheck.Region;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Kernel code or read-only data that is not what the vendor's file holds, or the recorded pokes made it.
 *
 * @param at when the cause was settled; the change itself is older
 * @param oldBytes what the reference holds
 * @param newBytes what a scan found, or what a poke said that it replaced; of the same length
 * @param lines the instructions or words that changed, each with what it was; none among very many
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared as a whole, and never changed.
public record TextMismatch(
        Moment at,
        long address,
        @Nullable Location location,
        byte[] oldBytes,
        byte[] newBytes,
        Cause cause,
        Region region,
        Reference reference,
        List<Disassembler.Line> lines) {

    /** Why no poke told of it. */
    public enum Cause {
        /** The exact bytes of a patch that the kernel does not report. */
        KNOWN_SILENT,
        /** The recording may have missed the poke. */
        DURING_GAP,
        /** The kernel is not known to report all of its patches. */
        UNREPORTED,
        /** The only alarm. */
        UNEXPLAINED;

        /** The spelling in output. */
        public String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** How many bytes differ; a few equal ones may lie between them. */
    public int changedBytes() {
        return changedBytes(oldBytes, newBytes);
    }

    static int changedBytes(byte[] oldBytes, byte[] newBytes) {
        int count = 0;
        for (int i = 0; i < oldBytes.length; i++) {
            count += oldBytes[i] == newBytes[i] ? 0 : 1;
        }
        return count;
    }

    TextMismatch recast(Cause from, Cause to) {
        return cause == from ? settled(at, to) : this;
    }

    TextMismatch settled(Moment when, Cause why) {
        return new TextMismatch(when, address, location, oldBytes, newBytes, why, region, reference, lines);
    }

    TextMismatch shownAs(List<Disassembler.Line> changed) {
        return new TextMismatch(at, address, location, oldBytes, newBytes, cause, region, reference, changed);
    }

    /** The first branch or pointer among the new bytes. */
    public Optional<Disassembler.Line> leading() {
        return lines.stream().filter(line -> line.target() != null).findFirst();
    }

    boolean overlaps(TextMismatch other) {
        return new CodeCheck.Span(address, newBytes.length)
                .overlaps(new CodeCheck.Span(other.address, other.newBytes.length));
    }
}
