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
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** A time as the user typed it. Times of day and relative times get their meaning from the recording. */
@FunctionalInterface
public interface TimeSpec {
    /** Nanoseconds since the epoch. Throws a {@link UsageException} if the span holds a local time twice. */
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
            return absolute(plain.replaceFirst(" +", "T").replace(" ", ""), zone);
        } catch (DateTimeException | ArithmeticException e) {
            throw new UsageException("'" + text + "' is not a time; write 2026-03-01T04:28:30Z, '2026-03-01 04:28',"
                    + " 04:28:30.970 or -5m");
        }
    }

    private static TimeSpec absolute(String text, ZoneId zone) {
        if (!text.contains("T")) {
            return fixed(LocalDate.parse(text).atStartOfDay(zone).toInstant());
        }
        if (text.matches(".*T.*[Z+-].*")) {
            return fixed(OffsetDateTime.parse(text).toInstant());
        }
        ZonedDateTime local = LocalDateTime.parse(text).atZone(zone);
        return local.equals(local.withLaterOffsetAtOverlap()) ? fixed(local.toInstant()) : choiceOf(List.of(local));
    }

    private static TimeSpec fixed(Instant instant) {
        long nanos = nanos(instant);
        return _ -> nanos;
    }

    private static long latestOccurrence(LocalTime time, Span span, ZoneId zone) {
        LocalDate lastDay =
                Instant.EPOCH.plusNanos(span.lastWallNs()).atZone(zone).toLocalDate();
        return choiceOf(Stream.of(1, 0, -1)
                        .map(days -> lastDay.plusDays(days).atTime(time).atZone(zone))
                        .toList())
                .resolve(span);
    }

    /** The first that lies within the span or, if none does, the nearest. An hour occurs twice when summer time ends. */
    private static TimeSpec choiceOf(List<ZonedDateTime> candidates) {
        record Occurrence(ZonedDateTime time, long nanos) {
            long distance(Span span) {
                return nanos < span.firstWallNs() ? span.firstWallNs() - nanos : Math.max(0, nanos - span.lastWallNs());
            }
        }
        List<Occurrence> all = candidates.stream()
                .flatMap(
                        time -> Stream.of(time.withLaterOffsetAtOverlap(), time).distinct())
                .map(time -> new Occurrence(time, nanos(time.toInstant())))
                .toList();
        return span -> {
            Occurrence best = Collections.min(all, Comparator.comparingLong(one -> one.distance(span)));
            ZonedDateTime earlier = best.time().withEarlierOffsetAtOverlap();
            if (!earlier.equals(best.time())
                    && best.distance(span) == 0
                    && nanos(earlier.toInstant()) >= span.firstWallNs()) {
                throw new UsageException(
                        "that local time occurs twice in the recording, since the clocks went back; write "
                                + DateTimeFormatter.ISO_OFFSET_DATE_TIME.format(earlier) + " or "
                                + DateTimeFormatter.ISO_OFFSET_DATE_TIME.format(best.time()));
            }
            return best.nanos();
        };
    }

    private static long nanos(Instant instant) {
        return ChronoUnit.NANOS.between(Instant.EPOCH, instant);
    }

    /** The system clock, as {@link #resolve} counts. */
    static long now() {
        return nanos(Instant.now());
    }
}
