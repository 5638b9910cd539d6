package dev.ktrail.symbols;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BisectionTest {
    @ParameterizedTest
    @CsvSource({"0, 0", "1, 0", "1, 1", "2, 1", "7, 0", "7, 3", "7, 6", "7, 7", "2147483647, 2147483646"})
    void findsTheBoundAndAsksOnlyOfIndexesThatExist(int size, int bound) {
        int found = Bisection.first(size, index -> {
            assertThat(index).isBetween(0, size - 1);
            return index >= bound;
        });

        assertThat(found).isEqualTo(bound);
    }
}
