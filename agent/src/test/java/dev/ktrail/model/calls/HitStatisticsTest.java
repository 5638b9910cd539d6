package dev.ktrail.model.calls;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.Runs;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.Gap;
import java.util.List;
import org.junit.jupiter.api.Test;

class HitStatisticsTest {

    @Test
    void pairsThroughRecursionMigrationAndThreads() {
        Latency latency = returns(new HotCalls()
                        .enter(100, 0, 7, 0x9000, 0, 0)
                        .enter(110, 0, 7, 0x8f00, 0, 0)
                        .enter(111, 1, 8, 0x9000, 0, 0)
                        .leave(120, 1, 7, 0x8f00, 0)
                        .leave(131, 0, 8, 0x9000, 0)
                        .leave(190, 1, 7, 0x9000, 0))
                .latency();

        assertThat(List.of(latency.calls(), latency.minNs(), latency.percentileNs(50), latency.maxNs()))
                .containsExactly(3L, 10L, 20L, 90L);
    }

    @Test
    void aMissedInnerReturnDoesNotStealTheOuterOne() {
        ProbeStats stats = returns(new HotCalls()
                .enter(100, 0, 7, 0x9000, 0, 0)
                .enter(110, 0, 7, 0x8f00, 0, 0)
                .enter(120, 0, 7, 0x8f00, 0, 0)
                .leave(190, 0, 7, 0x9000, 0));

        assertThat(stats.latency().minNs()).isEqualTo(90);
        assertThat(stats.unmatchedEntries()).isEqualTo(2);
    }

    @Test
    void doesNotPairAcrossAGap() {
        Gap gap = new Gap(Gap.Reason.RING_FULL, RecordStream.SAMPLES, 0, null, 2L, 100L, 150L);
        ProbeStats stats = returns(new HotCalls()
                .enter(100, 0, 7, 0x9000, 0, 0)
                .add(Runs.note(RecordStream.SAMPLES, 150, gap))
                .leave(190, 0, 7, 0x9000, 0));

        assertThat(stats.hits()).isEqualTo(1);
        assertThat(stats.latency()).isNull();
        assertThat(stats.unmatchedEntries()).isEqualTo(1);
    }

    @Test
    void aProbesGapEndsOnlyTheCallsOfItsOwnFunction() {
        HotCalls calls = new HotCalls();
        long timeNs = 0;
        for (String probe : List.of("kprobe:other", "uretprobe:app:hot")) {
            Gap gap = new Gap(Gap.Reason.PAUSED, RecordStream.SAMPLES, null, probe, null, timeNs + 20, timeNs + 30);
            calls.enter(timeNs + 10, 0, 7, 0x9000, 0, 0)
                    .add(Runs.note(RecordStream.SAMPLES, timeNs + 30, gap))
                    .leave(timeNs + 90, 0, 7, 0x9000, 0);
            timeNs += 100;
        }
        ProbeStats stats = returns(calls);

        assertThat(stats.latency().calls()).isEqualTo(1);
        assertThat(stats.unmatchedEntries()).isEqualTo(1);
    }

    @Test
    void percentilesAndBucketsOfOneToAThousandMicroseconds() {
        HotCalls calls = new HotCalls();
        for (long micros = 1; micros <= 1000; micros++) {
            long startNs = micros * 10_000_000;
            calls.enter(startNs, 0, 7, 0x9000, 0, 0).leave(startNs + micros * 1000, 0, 7, 0x9000, 0);
        }
        Latency latency = returns(calls).latency();

        assertThat(latency.meanNs()).isEqualTo(500_500);
        assertThat(latency.percentileNs(50)).isCloseTo(500_000, withinPercentage(1));
        assertThat(latency.percentileNs(99)).isCloseTo(990_000, withinPercentage(1));
        assertThat(latency.buckets())
                .startsWith(new Latency.Bucket(512, 1024, 1), new Latency.Bucket(1024, 2048, 1))
                .endsWith(new Latency.Bucket(524_288, 1_048_576, 476));
    }

    @Test
    void countsOnlyTheRangeAndListsAProbeThatWasNeverHit() {
        HotCalls calls = new HotCalls();
        for (int time = 1; time <= 9; time++) {
            calls.enter(time, 0, 7 + time % 2, time * 16L, 0, 0);
        }
        List<ProbeStats> probes = statistics(calls, new TimeRange(Runs.BOOT_WALL_NS + 3, Runs.BOOT_WALL_NS + 7));

        assertThat(probes).map(ProbeStats::hits).containsExactly(4L, 0L);
        assertThat(probes.getFirst().processes()).containsExactly(new ProbeStats.ProcessHits(7, null, 4));
        assertThat(probes.getLast().unmatchedEntries()).isEqualTo(4);
    }

    private static ProbeStats returns(HotCalls calls) {
        return statistics(calls, TimeRange.ALL).stream()
                .filter(stats -> stats.probe().startsWith("uretprobe"))
                .findFirst()
                .orElseThrow();
    }

    private static List<ProbeStats> statistics(HotCalls calls, TimeRange range) {
        Context context = new Context();
        HitStatistics statistics = new HitStatistics(context);
        Runs.decode(context, statistics.listener(range), calls.batches());
        return statistics.probes();
    }
}
