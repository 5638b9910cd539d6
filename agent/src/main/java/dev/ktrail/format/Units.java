package dev.ktrail.format;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Duration;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Sizes and durations as people write them. K, M, G and T are always binary. */
public final class Units {
    private static final String NUMBER = "(\\d{1,20}(?:\\.\\d{1,9})?|\\.\\d{1,9})";
    private static final Pattern SIZE = Pattern.compile(NUMBER + " *(?:([kmgt])(?:i?b|i)?|b|bytes?)?");
    private static final Pattern DURATION_PART = Pattern.compile("\\G" + NUMBER + " *([a-z\u00b5\u03bc]+) *");
    private static final String[] SIZE_UNITS = {"B", "KiB", "MiB", "GiB", "TiB"};

    private Units() {}

    /** Parses {@code 4096}, {@code 8M}, {@code 1.5 GiB} or {@code 1gb}. */
    public static long parseSize(String text) {
        Matcher size = SIZE.matcher(normalise(text));
        if (!size.matches()) {
            throw new UsageException("'" + text + "' is not a size; write a number and a unit, such as 512K, 8M or 1G");
        }
        int shift = size.group(2) == null ? 0 : 10 * ("kmgt".indexOf(size.group(2)) + 1);
        return exact(new BigDecimal(size.group(1)).multiply(BigDecimal.valueOf(1L << shift)), text);
    }

    /** Parses {@code 10s}, {@code 1.5 hours} or {@code 1h30m}. A bare number is seconds. */
    public static Duration parseDuration(String text) {
        String plain = normalise(text);
        Matcher part = DURATION_PART.matcher(plain.matches(NUMBER) ? plain + "s" : plain);
        BigDecimal nanos = BigDecimal.ZERO;
        int end = -1;
        while (part.find()) {
            nanos = nanos.add(new BigDecimal(part.group(1)).multiply(BigDecimal.valueOf(nanosOf(part.group(2), text))));
            end = part.end();
        }
        if (end < plain.length()) {
            throw notDuration(text);
        }
        return Duration.ofNanos(exact(nanos, text));
    }

    /** {@code 512 B}, {@code 1.5 MiB}. */
    public static String formatSize(long bytes) {
        int unit = Math.min(SIZE_UNITS.length - 1, (63 - Long.numberOfLeadingZeros(Math.max(bytes, 1))) / 10);
        return unit == 0
                ? bytes + " B"
                : String.format(Locale.ROOT, "%.1f %s", bytes / (double) (1L << (10 * unit)), SIZE_UNITS[unit]);
    }

    /** About three digits: {@code 870ns}, {@code 356us}, {@code 1.25s}, {@code 3h12m}. */
    public static String formatDuration(long nanos) {
        if (nanos < 1_000) {
            return nanos + "ns";
        }
        if (nanos < 1_000_000) {
            return threeDigits(nanos, 1_000) + "us";
        }
        if (nanos < 1_000_000_000) {
            return threeDigits(nanos, 1_000_000) + "ms";
        }
        long seconds = nanos / 1_000_000_000;
        if (seconds < 60) {
            return threeDigits(nanos, 1_000_000_000) + "s";
        }
        if (seconds < 3600) {
            return seconds / 60 + "m" + seconds % 60 + "s";
        }
        return seconds < 86_400
                ? seconds / 3600 + "h" + seconds / 60 % 60 + "m"
                : seconds / 86_400 + "d" + seconds / 3600 % 24 + "h";
    }

    private static String threeDigits(long nanos, long unit) {
        long whole = nanos / unit;
        long hundredths = nanos % unit * 100 / unit;
        if (whole >= 100) {
            return Long.toString(whole);
        }
        return whole >= 10 ? whole + "." + hundredths / 10 : whole + (hundredths < 10 ? ".0" : ".") + hundredths;
    }

    private static long nanosOf(String unit, String text) {
        return switch (unit) {
            case "ns", "nsec", "nanosecond", "nanoseconds" -> 1L;
            case "us", "\u00b5s", "\u03bcs", "usec", "microsecond", "microseconds" -> 1_000L;
            case "ms", "msec", "millisecond", "milliseconds" -> 1_000_000L;
            case "s", "sec", "secs", "second", "seconds" -> 1_000_000_000L;
            case "m", "min", "mins", "minute", "minutes" -> 60_000_000_000L;
            case "h", "hr", "hrs", "hour", "hours" -> 3_600_000_000_000L;
            case "d", "day", "days" -> 86_400_000_000_000L;
            case "w", "week", "weeks" -> 604_800_000_000_000L;
            default -> throw notDuration(text);
        };
    }

    private static UsageException notDuration(String text) {
        return new UsageException(
                "'" + text + "' is not a duration; write a number and a unit, such as 200ms, 10s, 1h30m or 7d");
    }

    private static long exact(BigDecimal value, String text) {
        BigInteger whole = value.toBigInteger();
        if (whole.bitLength() > 62) {
            throw new UsageException("'" + text + "' is too large; choose a smaller value");
        }
        return whole.longValue();
    }

    private static String normalise(String text) {
        return text.replace('\u00a0', ' ').strip().toLowerCase(Locale.ROOT);
    }
}
