package dev.ktrail.capture;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ktrail.format.UsageException;
import dev.ktrail.linux.ErrnoException;
import dev.ktrail.linux.Privileges;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class LimitsTest {
    private static final int MIB = 1 << 20;
    private static final long SECOND = 1_000_000_000;
    private static final RingSizes FREE = new RingSizes(0, 0, 0);

    @Test
    void defaultRingsFollowTheCpuCount() {
        // Linux 6.1 has 38,437 sites, and the record of each poke takes 56 bytes.
        assertThat(RingSizes.defaults(1).changes()).isGreaterThan(2 * 38_437 * 56);
        assertThat(RingSizes.defaults(2)).isEqualTo(new RingSizes(4 * MIB, MIB, 8 * MIB));
        assertThat(RingSizes.defaults(32)).isEqualTo(new RingSizes(4 * MIB, MIB, 4 * MIB));
        assertThat(RingSizes.defaults(224)).isEqualTo(new RingSizes(MIB, MIB / 4, MIB / 2));
    }

    @Test
    void aChosenSizeIsRoundedUpToAPowerOfTwo() {
        assertThat(LongStream.of(1, 4096, 4097, 3 * MIB, 1 << 30).mapToObj(RingSizes::round))
                .containsExactly(4096, 4096, 8192, 4 * MIB, 1 << 30);
        assertThatThrownBy(() -> RingSizes.round(0)).isInstanceOf(UsageException.class);
        assertThatThrownBy(() -> RingSizes.round(2L << 30)).hasMessageContaining("from 4K to 1G");
    }

    @Test
    void defaultsShrinkToTheLockableMemoryButChosenSizesDoNot() {
        long lockable = 224 * 516 * 1024L + 8 * MIB;
        RingSizes fitted = RingSizes.defaults(224).fit(FREE, 224, lockable);
        assertThat(224L * (fitted.changes() + fitted.tasks() + fitted.samples() + 3 * 4096))
                .isBetween(lockable / 2, lockable);
        assertThatThrownBy(() -> new RingSizes(MIB, MIB, 8 * MIB).fit(new RingSizes(0, 0, 8 * MIB), 224, lockable))
                .hasMessageContainingAll("224 CPUs need 1.8 GiB", "120.9 MiB", "CAP_IPC_LOCK", "ulimit -l");
    }

    @Test
    void theRateIsJudgedByWhenHitsFiredAndNotByWhenTheyAreRead() {
        AtomicInteger alarms = new AtomicInteger();
        Hits hits = new Hits("kprobe:f", alarms::incrementAndGet);
        hits.limit(100);
        for (long second = 1; second <= 50; second++) {
            hits.fired(second * SECOND, 100);
        }
        hits.lost(1000, 60 * SECOND, 70 * SECOND);
        assertThat(alarms).hasValue(0);

        hits.fired(80 * SECOND, 60);
        hits.fired(81 * SECOND, 1);
        hits.fired(80 * SECOND + 5, 60);
        hits.fired(80 * SECOND + 6, 60);
        assertThat(alarms).hasValue(1);
    }

    @Test
    void refusalsNameTheObstacleThatApplies() {
        ErrnoException denied = new ErrnoException("perf_event_open", 13);
        long perfmon = 1L << 38;
        assertThat(Obstacles.cause(denied, new Privileges(3, 516, perfmon, false)))
                .contains("is 3", "CAP_SYS_ADMIN");
        assertThat(Obstacles.cause(denied, new Privileges(2, 516, 0, false))).contains("lacks CAP_PERFMON");
        assertThat(Obstacles.cause(new ErrnoException("perf_event_open", 1), new Privileges(2, 516, 0, true)))
                .contains("seccomp", "--cap-add SYS_ADMIN");
        assertThat(Obstacles.cause(new ErrnoException("mmap", 1), new Privileges(2, 516, perfmon, true)))
                .contains("locked-memory");
    }
}
