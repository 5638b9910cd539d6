package dev.ktrail.query;

import dev.ktrail.format.Recording.Span;
import dev.ktrail.format.Units;
import dev.ktrail.format.UsageException;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;

/** A time as the user typed it. Times of day and relative times get their meaning from the recording. */
@FunctionalInterface
public interface TimeSpec {
    /** Nanoseconds since the epoch. */
    long resolve(Span span);

    static TimeSpec parse(String text, ZoneId zone) {
        String plain = text.strip().toUpperCase(Locale.ROOT);
        if (plain.startsWith("-")) {
            long back = Units.parseDuration(text.strip().substring(1)).toNanos();
            return span -> span.lastWallNs() - back;
        }
        try {
            if (plain.matches("\\d{1,2}:.*")) {
                LocalTime time = LocalTime.parse(plain.indexOf(':') == 1 ? "0" + plain : plain);
                return span -> latestOccurrence(time, span, zone);
            }
            long nanos = nanos(absolute(plain.replaceFirst(" +", "T").replace(" ", ""), zone));
            return span -> nanos;
        } catch (DateTimeException | ArithmeticException e) {
            throw new UsageException("'" + text + "' is not a time; write 2026-03-01T04:28:30Z, '2026-03-01 04:28',"
                    + " 04:28:30.970 or -5m");
        }
    }

    private static Instant absolute(String text, ZoneId zone) {
        if (!text.contains("T")) {
            return LocalDate.parse(text).atStartOfDay(zone).toInstant();
        }
        return text.matches(".*T.*[Z+-].*")
                ? OffsetDateTime.parse(text).toInstant()
                : LocalDateTime.parse(text).atZone(zone).toInstant();
    }

    /** The latest occurrence within the span or, if there is none, the one nearest to it. */
    private static long latestOccurrence(LocalTime time, Span span, ZoneId zone) {
        LocalDate lastDay =
                Instant.EPOCH.plusNanos(span.lastWallNs()).atZone(zone).toLocalDate();
        long best = 0;
        long bestDistance = Long.MAX_VALUE;
        for (int days = 1; days >= -1; days--) {
            ZonedDateTime local = lastDay.plusDays(days).atTime(time).atZone(zone);
            // An hour occurs twice when summer time ends.
            for (ZonedDateTime zoned : List.of(local.withLaterOffsetAtOverlap(), local)) {
                long nanos = nanos(zoned.toInstant());
                long distance = Math.max(0, Math.max(span.firstWallNs() - nanos, nanos - span.lastWallNs()));
                if (distance < bestDistance) {
                    best = nanos;
                    bestDistance = distance;
                }
            }
        }
        return best;
    }

    private static long nanos(Instant instant) {
        return ChronoUnit.NANOS.between(Instant.EPOCH, instant);
    }

    /** The system clock, as {@link #resolve} counts. */
    static long now() {
        return nanos(Instant.now());
    }
}
