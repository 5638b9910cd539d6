package dev.ktrail.model.calls;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

class TopCountsTest {
    private static TopCounts<String> counts(CountBudget budget) {
        return new TopCounts<>(budget, String::length, Comparator.naturalOrder());
    }

    @Test
    void isExactWhileAllFits() {
        TopCounts<String> counts = counts(new CountBudget(1 << 20));
        for (String key : new String[] {"b", null, "a", "c", "c", null, null}) {
            counts.add(key);
        }

        assertThat(counts.rows())
                .containsExactly(
                        new TopCounts.Row<>(null, 3, 0),
                        new TopCounts.Row<>("c", 2, 0),
                        new TopCounts.Row<>("a", 1, 0),
                        new TopCounts.Row<>("b", 1, 0));
        assertThat(counts.droppedHits()).isZero();
    }

    @Test
    void findsALateFrequentKeyAndBoundsEveryCount() {
        TopCounts<String> counts = counts(new CountBudget(30_000));
        Map<String, Long> truth = new HashMap<>();
        Random random = new Random(1);
        for (int hit = 0; hit < 50_000; hit++) {
            String key = hit > 40_000 && hit % 4 == 0 ? "late" : "rare" + random.nextInt(5000);
            truth.merge(key, 1L, Long::sum);
            counts.add(key);
        }

        assertThat(counts.rows())
                .hasSizeLessThan(240)
                .first()
                .extracting(TopCounts.Row::key)
                .isEqualTo("late");
        assertThat(counts.rows().stream().mapToLong(TopCounts.Row::hits).sum() + counts.droppedHits())
                .isEqualTo(50_000);
        counts.rows()
                .forEach(
                        row -> assertThat(truth.remove(row.key())).isBetween(row.hits(), row.hits() + row.shortfall()));
        assertThat(truth.values()).isNotEmpty().allMatch(hits -> hits <= counts.mostOfDropped());
    }

    @Test
    void longKeysOfManyTablesShareOneLimit() {
        CountBudget budget = new CountBudget(100_000);
        TopCounts<String> first = counts(budget);
        TopCounts<String> second = counts(budget);
        for (int hit = 0; hit < 1000; hit++) {
            (hit % 2 == 0 ? first : second).add("x".repeat(4000) + hit);
        }

        assertThat(first.rows().size() + second.rows().size()).isLessThanOrEqualTo(12);
    }
}
