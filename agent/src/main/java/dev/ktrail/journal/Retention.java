package dev.ktrail.journal;

import dev.ktrail.format.Units;
import dev.ktrail.format.UsageException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How much history a recording keeps.
 *
 * @param maxBytes counted in disk blocks
 * @param maxAge null to prune by size alone
 */
public record Retention(long maxBytes, @Nullable Duration maxAge) {
    public static final long MIN_BYTES = 1L << 20;
    public static final Retention DEFAULT = new Retention(1L << 30, null);

    public Retention {
        if (maxBytes < MIN_BYTES) {
            throw new UsageException("a recording cannot be kept within " + Units.formatSize(maxBytes)
                    + "; choose a maximum size of 1M or more");
        }
        if (maxAge != null && maxAge.compareTo(Duration.ofSeconds(1)) < 0) {
            throw new UsageException("a recording cannot be pruned at an age below a second; choose a longer one");
        }
    }

    /** Stricter than other durations, since reading days as seconds or months as minutes would delete the history. */
    public static Duration parseAge(String text) {
        if (text.strip().matches("[\\d.]+(\\h*M)?")) {
            throw new UsageException("'" + text + "' leaves the unit in doubt; write it out, as in 90min, 12h or 30d");
        }
        Duration age = Units.parseDuration(text);
        var _ = new Retention(MIN_BYTES, age);
        return age;
    }
}
