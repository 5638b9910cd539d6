package dev.ktrail.daemon.probes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.ktrail.capture.Floods;
import dev.ktrail.format.fact.Gap.Reason;
import dev.ktrail.linux.ErrnoException;
import dev.ktrail.probe.spec.ProbeKind;
import dev.ktrail.testing.Facts;
import org.junit.jupiter.api.Test;

/** A probe with no sites, in made-up time. */
class ProbeTest {
    private static final long SECOND = 1_000_000_000;

    private final Facts facts = new Facts();
    private long nowNs = 10 * SECOND;
    private final Probe probe = new Probe(
            "kprobe:f",
            "kprobe:f",
            ProbeKind.KPROBE,
            new Probe.Tools(null, null, null, null, () -> nowNs, facts, _ -> {}),
            () -> {});

    @Test
    void eachFloodClosesItForTwiceAsLong() throws ErrnoException {
        probe.configure(false, 100);
        for (int flood = 0; flood < 3; flood++) {
            Floods.fire(probe.hits, nowNs, 101);
            probe.reconcile();
            assertThat(probe.status().attached()).isFalse();
            while (probe.status().rateLimited()) {
                pass();
            }
        }
        assertThat(facts.gaps)
                .filteredOn(gap -> gap.toNs() != null)
                .extracting(gap -> gap.reason(), gap -> (gap.toNs() - gap.fromNs()) / SECOND)
                .containsExactly(
                        tuple(Reason.RATE_LIMITED, 1L), tuple(Reason.RATE_LIMITED, 2L), tuple(Reason.RATE_LIMITED, 4L));
    }

    @Test
    void aGapIsOpenWheneverItDoesNotRecord() throws ErrnoException {
        probe.configure(true, 0);
        pass();
        probe.displaced(nowNs, "its module is gone");
        probe.configure(false, 0);
        pass();
        probe.found();
        pass();
        assertThat(facts.gaps)
                .filteredOn(gap -> gap.toNs() != null)
                .extracting(gap -> gap.reason(), gap -> gap.fromNs() / SECOND, gap -> gap.toNs() / SECOND)
                .containsExactly(tuple(Reason.PAUSED, 11L, 12L), tuple(Reason.NOT_RUNNING, 12L, 13L));
        assertThat(probe.status().attached()).isTrue();
    }

    private void pass() throws ErrnoException {
        nowNs += SECOND;
        probe.reconcile();
    }
}
