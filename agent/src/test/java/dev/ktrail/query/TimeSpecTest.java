package dev.ktrail.query;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ktrail.format.Recording.Span;
import dev.ktrail.format.UsageException;
import java.time.Instant;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TimeSpecTest {
    private static final ZoneId BERLIN = ZoneId.of("Europe/Berlin");
    private static final Span TWO_DAYS = span("2026-03-01T10:00:00Z", "2026-03-03T10:00:00Z");

    @ParameterizedTest
    @CsvSource({
        "2026-03-02T04:28:30.123456789Z, 2026-03-02T04:28:30.123456789Z",
        "2026-03-02t04:28:30z, 2026-03-02T04:28:30Z",
        "2026-03-02 04:28:30-05:00, 2026-03-02T09:28:30Z",
        "2026-03-02 04:28, 2026-03-02T03:28:00Z",
        "2026-03-02, 2026-03-01T23:00:00Z",
        "4:28:30.970, 2026-03-03T03:28:30.970Z",
        "11:30, 2026-03-02T10:30:00Z",
        "-5m, 2026-03-03T09:55:00Z"
    })
    void resolves(String text, Instant expected) {
        assertThat(resolve(text, TWO_DAYS)).isEqualTo(expected);
    }

    @Test
    void aTimeOfDayJustOutsideTheRecordingMeansTheNearestOne() {
        Span seconds = span("2026-03-01T22:59:50Z", "2026-03-01T22:59:59Z");

        assertThat(resolve("00:00:01", seconds)).isEqualTo("2026-03-01T23:00:01Z");
        assertThat(resolve("23:59", seconds)).isEqualTo("2026-03-01T22:59:00Z");
    }

    @ParameterizedTest
    @ValueSource(strings = {"2026-10-25 02:00:23", "02:00:23"})
    void aRepeatedTimeMeansTheOccurrenceThatWasRecordedOrIsNearest(String text) {
        assertThat(resolve(text, span("2026-10-24T23:59:00Z", "2026-10-25T00:30:00Z")))
                .isEqualTo("2026-10-25T00:00:23Z");
        assertThat(resolve(text, span("2026-10-25T00:59:50Z", "2026-10-25T01:00:40Z")))
                .isEqualTo("2026-10-25T01:00:23Z");
        assertThat(resolve(text, span("2026-10-25T01:05:00Z", "2026-10-25T01:10:00Z")))
                .isEqualTo("2026-10-25T01:00:23Z");
    }

    @ParameterizedTest
    @ValueSource(strings = {"2026-10-25 02:30", "02:30"})
    void refusesATimeThatWasRecordedTwiceAndSpellsBoth(String text) {
        Span night = span("2026-10-24T22:00:00Z", "2026-10-25T05:00:00Z");

        assertThatThrownBy(() -> resolve(text, night))
                .isInstanceOf(UsageException.class)
                .hasMessageEndingWith("write 2026-10-25T02:30:00+02:00 or 2026-10-25T02:30:00+01:00");
        assertThat(resolve("2026-10-25T02:30:00+01:00", night)).isEqualTo("2026-10-25T01:30:00Z");
    }

    @Test
    void aTimeOfDayAfterTheNightOfTheChangeIsNotInDoubt() {
        assertThat(resolve("02:30", span("2026-10-24T22:00:00Z", "2026-10-26T05:00:00Z")))
                .isEqualTo("2026-10-26T01:30:00Z");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "yesterday", "25:00", "01/02/2026", "2026-02-30", "9999-01-01", "5m"})
    void refusesAnythingElseWithExamples(String text) {
        assertThatThrownBy(() -> TimeSpec.parse(text, BERLIN))
                .isInstanceOf(UsageException.class)
                .hasMessageContaining("-5m");
    }

    private static Instant resolve(String text, Span span) {
        return Instant.EPOCH.plusNanos(TimeSpec.parse(text, BERLIN).resolve(span));
    }

    private static Span span(String first, String last) {
        return new Span(
                ChronoUnit.NANOS.between(Instant.EPOCH, Instant.parse(first)),
                ChronoUnit.NANOS.between(Instant.EPOCH, Instant.parse(last)));
    }
}
