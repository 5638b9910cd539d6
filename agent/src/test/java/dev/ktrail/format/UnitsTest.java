package dev.ktrail.format;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class UnitsTest {

    @ParameterizedTest
    @CsvSource({
        "4096,4096",
        "512b,512",
        "8k,8192",
        "8M,8388608",
        "1G,1073741824",
        "1 GiB,1073741824",
        "1gb,1073741824",
        "1Gi,1073741824",
        "1.5M,1572864",
        "2T,2199023255552"
    })
    void readsSizes(String text, long bytes) {
        assertThat(Units.parseSize(text)).isEqualTo(bytes);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "M", "-1M", "1,5G", "1 parsec", "1e9", "99999999999T"})
    void refusesOtherSizes(String text) {
        assertThatThrownBy(() -> Units.parseSize(text))
                .isInstanceOf(UsageException.class)
                .hasMessageContaining("'" + text + "'");
    }

    @ParameterizedTest
    @CsvSource({
        "10,PT10S",
        "10s,PT10S",
        "10 S,PT10S",
        "200ms,PT0.2S",
        "1h30m,PT1H30M",
        "1h 30 min,PT1H30M",
        "1.5 Hours,PT1H30M",
        "7d,PT168H",
        "0,PT0S",
        "5µs,PT0.000005S"
    })
    void readsDurations(String text, Duration duration) {
        assertThat(Units.parseDuration(text)).isEqualTo(duration);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "s", "-5s", "5 moons", "1h30", "5s!", "99999999999d"})
    void refusesOtherDurations(String text) {
        assertThatThrownBy(() -> Units.parseDuration(text))
                .isInstanceOf(UsageException.class)
                .hasMessageContaining("'" + text + "'");
    }

    @ParameterizedTest
    @CsvSource({
        "870,870ns",
        "1050,1.05us",
        "35670,35.6us",
        "356700,356us",
        "1250000000,1.25s",
        "61000000000,1m1s",
        "11520000000000,3h12m",
        "90000000000000,1d1h"
    })
    void writesDurations(long nanos, String text) {
        assertThat(Units.formatDuration(nanos)).isEqualTo(text);
    }

    @ParameterizedTest
    @CsvSource({"0,0 B", "1023,1023 B", "1536,1.5 KiB", "1073741824,1.0 GiB"})
    void writesSizes(long bytes, String text) {
        assertThat(Units.formatSize(bytes)).isEqualTo(text);
    }
}
