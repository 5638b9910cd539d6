package dev.ktrail.model.text;

import dev.ktrail.decode.Location;
import dev.ktrail.decode.Moment;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Kernel code that is not what the recorded pokes made it.
 *
 * @param at when the cause was settled; the change itself is older
 * @param oldBytes what the recording held
 * @param newBytes what a scan found, or what a poke said that it replaced; of the same length
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared as a whole, and never changed.
public record TextMismatch(
        Moment at, long address, @Nullable Location location, byte[] oldBytes, byte[] newBytes, Cause cause) {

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
        return new TextMismatch(when, address, location, oldBytes, newBytes, why);
    }
}
