package dev.ktrail.daemon;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class HeapTrimmerTest {
    private final List<Integer> collected = new ArrayList<>();
    private int second;
    private long heapMib = 20;
    private long liveMib = 20;
    private final HeapTrimmer trimmer = new HeapTrimmer(() -> heapMib << 20, () -> {
        collected.add(second);
        heapMib = liveMib;
    });

    @Test
    void collectsAfterAStormAndThenLeavesTheHeapAlone() {
        pass(100, false);
        heapMib = 200;
        liveMib = 90;
        pass(50, true);
        pass(100, false);
        liveMib = 25;
        pass(10_000, false);
        assertThat(collected).containsExactly(165, 210, 310);
        assertThat(heapMib).isEqualTo(25);
    }

    @Test
    void aHeapThatIsNeededIsNotCollectedAgainAndAgain() {
        heapMib = liveMib = 200;
        pass(10_000, false);
        assertThat(collected).hasSize(3);
    }

    private void pass(int seconds, boolean busy) {
        for (int end = second + seconds; second < end; ) {
            trimmer.tick(++second * 1_000_000_000L, busy);
        }
    }
}
