package dev.ktrail.daemon.probes;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class BackoffTest {
    private static final long SECOND = 1_000_000_000;

    @Test
    void doublesUpToFiveMinutesAndForgivesAQuietMinute() {
        Backoff backoff = new Backoff(Duration.ofSeconds(1));
        List<Long> delays = new ArrayList<>();
        long nowNs = 0;
        for (int trouble = 0; trouble < 11; trouble++) {
            long delayNs = backoff.trouble(nowNs);
            delays.add(delayNs / SECOND);
            assertThat(backoff.waiting(nowNs + delayNs - 1)).isTrue();
            nowNs += delayNs;
            assertThat(backoff.waiting(nowNs)).isFalse();
        }
        assertThat(delays).containsExactly(1L, 2L, 4L, 8L, 16L, 32L, 64L, 128L, 256L, 300L, 300L);
        assertThat(backoff.trouble(nowNs + 61 * SECOND)).isEqualTo(SECOND);
    }
}
