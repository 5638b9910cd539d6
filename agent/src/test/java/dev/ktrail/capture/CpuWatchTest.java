package dev.ktrail.capture;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.ktrail.linux.Cpus;
import dev.ktrail.testing.Facts;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Four CPUs in made-up time. */
class CpuWatchTest {
    private static final long SECOND = 1_000_000_000;

    private final Facts facts = new Facts();
    private final BitSet online = Cpus.parse("0-3");
    private final long[] arrivals = new long[4];
    private final Map<Integer, Long> openedNs = new HashMap<>(Map.of(0, 0L, 1, 0L, 2, 0L, 3, 0L));
    private final Map<Integer, Long> diedNs = new HashMap<>();
    private final List<Integer> interrupted = new ArrayList<>();
    private long nowNs = 100 * SECOND;
    private int uevents;
    private final CpuWatch watch;

    CpuWatchTest() throws Exception {
        watch = new CpuWatch(new Machine(), online, () -> nowNs, facts, _ -> {});
        pass(1);
        interrupted.clear();
    }

    @Test
    void otherUeventsInterruptNoCpu() throws Exception {
        for (int second = 0; second < 100; second++) {
            uevents++;
            pass(1);
        }
        assertThat(interrupted).isEmpty();
        assertThat(facts.gaps).isEmpty();
    }

    @Test
    void aCpuThatIsBackBeforeTheNextLookGetsAGapAndNewEvents() throws Exception {
        pass(5);
        long leftNs = nowNs;
        leave(2);
        arrive(2);
        pass(1);
        assertThat(interrupted).containsOnly(2);
        assertThat(facts.gaps).extracting("cpu", "toNs").containsExactly(tuple(2, null), tuple(2, nowNs));
        assertThat(facts.gaps.getLast().fromNs()).isBetween(leftNs - SECOND / 10, leftNs);
        assertThat(diedNs).isEmpty();
        assertThat(watch.uncovered()).isZero();
    }

    @Test
    void theGapOfOneThatStaysAwayClosesAfterAMinute() throws Exception {
        pass(1000);
        long leftNs = nowNs;
        leave(3);
        pass(50);
        assertThat(facts.gaps).singleElement().returns(null, gap -> gap.toNs());
        pass(15);
        assertThat(facts.gaps).hasSize(2);
        assertThat(facts.gaps.getLast().fromNs()).isBetween(leftNs - 2 * SECOND, leftNs);
    }

    @Test
    void afterASuspendEveryCpuIsAsked() throws Exception {
        diedNs.put(1, nowNs);
        watch.check(true);
        assertThat(facts.gaps).extracting("cpu").containsExactly(1, 1);
    }

    private void leave(int cpu) {
        online.clear(cpu);
        diedNs.put(cpu, nowNs);
        uevents++;
    }

    private void arrive(int cpu) {
        online.set(cpu);
        arrivals[cpu]++;
        uevents++;
    }

    private void pass(int seconds) throws Exception {
        for (int second = 0; second < seconds; second++) {
            nowNs += SECOND;
            watch.check(false);
        }
    }

    private final class Machine implements CpuWatch.Machine {
        @Override
        public BitSet possible() {
            return Cpus.parse("0-3");
        }

        @Override
        public BitSet online() {
            return (BitSet) online.clone();
        }

        @Override
        public Map<Integer, Long> softirqs() {
            return new HashMap<>(Map.of(0, 0L, 1, 0L, 2, 0L, 3, 0L));
        }

        @Override
        public String uevents() {
            return Integer.toString(uevents);
        }

        @Override
        public Long arrival(int cpu) {
            return online.get(cpu) ? arrivals[cpu] : null;
        }

        @Override
        public boolean hasSentinels() {
            return true;
        }

        @Override
        public Long timeEnabledNs(int cpu) {
            interrupted.add(cpu);
            return openedNs.containsKey(cpu) ? diedNs.getOrDefault(cpu, nowNs) - openedNs.get(cpu) : null;
        }

        @Override
        public void sleep(long nanos) {
            nowNs += nanos;
        }

        @Override
        public void cover(int cpu) {
            openedNs.put(cpu, nowNs);
        }

        @Override
        public void uncover(int cpu) {
            openedNs.remove(cpu);
            diedNs.remove(cpu);
        }
    }
}
