package dev.ktrail.output.report;

import dev.ktrail.decode.Moment;
import dev.ktrail.model.hooks.state.Evidence;
import dev.ktrail.model.hooks.state.Origin;
import dev.ktrail.model.timeline.Stretch;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Comparator;
import java.util.Locale;
import java.util.stream.Stream;

/**
 * The report's wording of times. They are in UTC, since a ticket is read in many zones, and have a date unless the whole
 * report is about their day. Without a wall clock they are seconds since boot.
 */
final class PageClock {
    private static final DateTimeFormatter SECONDS = DateTimeFormatter.ofPattern("HH:mm:ss", Locale.ROOT);
    private static final DateTimeFormatter MILLIS = DateTimeFormatter.ofPattern("HH:mm:ss.SSS", Locale.ROOT);

    private final ReportScope scope;

    PageClock(ReportScope scope) {
        this.scope = scope;
    }

    /** For a table. */
    String exact(Moment at) {
        return format(at.wallNs(), MILLIS);
    }

    /** For the verdict. */
    String brief(long wallNs) {
        return format(wallNs, SECONDS);
    }

    /** What follows a time that is read without the page's header. */
    String zone() {
        return scope.dated() ? " UTC" : " since boot";
    }

    /** The report's own stretch of time. */
    String period() {
        return (scope.dated() && isOneDay() ? day(scope.fromNs()) + " " : "") + brief(scope.fromNs()) + " to "
                + brief(scope.toNs()) + zone();
    }

    /** Such as {@code 04:28:11}, or {@code 04:28:11 or earlier} unless the kernel reported it. */
    String when(Origin origin) {
        return when(origin, "");
    }

    String whenWithZone(Origin origin) {
        return when(origin, zone());
    }

    private String when(Origin origin, String zone) {
        return brief(origin.at().wallNs()) + zone + (origin.evidence() == Evidence.OBSERVED ? "" : " or earlier");
    }

    /** The end of a sentence, with the earliest of some times. */
    String first(Stream<Origin> starts) {
        return starts.min(Comparator.comparingLong(start -> start.at().wallNs()))
                .map(start -> ", first at " + whenWithZone(start) + ".")
                .orElse(".");
    }

    /** Such as {@code since 04:28:11} or {@code from 04:28:11 to 04:29:30}. */
    String during(Stretch stretch) {
        String start = when(stretch.start());
        return switch (stretch.ending()) {
            case STANDS -> "since " + start;
            case ENDED, REDIRECTED -> "from " + start + " to " + when(stretch.end());
            case LOST_TRACK, RUN_ENDED ->
                "from " + start + ", not known after "
                        + brief(stretch.end().at().wallNs());
        };
    }

    boolean isOneDay() {
        return day(scope.fromNs()).equals(day(scope.toNs()));
    }

    private String format(long wallNs, DateTimeFormatter form) {
        if (!scope.dated()) {
            return String.format(Locale.ROOT, "%.3f s", wallNs / 1e9);
        }
        boolean obvious = isOneDay() && day(wallNs).equals(day(scope.fromNs()));
        return (obvious ? "" : day(wallNs) + " ") + form.format(utc(wallNs));
    }

    private static LocalDate day(long wallNs) {
        return utc(wallNs).toLocalDate();
    }

    private static LocalDateTime utc(long wallNs) {
        return LocalDateTime.ofInstant(Instant.EPOCH.plusNanos(wallNs), ZoneOffset.UTC);
    }
}
