package dev.ktrail.model.text;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.decode.KernelStory;
import dev.ktrail.format.Blob;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

class SparseBytesTest {
    @Test
    void behavesLikeASortedMapWhileItGrowsAndShrinks() {
        Random random = new Random(2);
        SparseBytes bytes = new SparseBytes();
        TreeMap<Long, Integer> expected = new TreeMap<>();
        for (int step = 0; step < 60_000; step++) {
            long address = KernelStory.TEXT + random.nextInt(3000) * (long) (1 + random.nextInt(2));
            if (random.nextInt(100) < (step / 15_000 % 2 == 0 ? 80 : 2)) {
                expected.put(address, random.nextInt(256));
                bytes.put(address, expected.get(address));
            } else {
                expected.remove(address);
                bytes.remove(address);
            }
            if (step % 5000 == 4999) {
                assertHolds(bytes, expected);
                assertHolds(Objects.requireNonNull(SparseBytes.of(bytes.toRuns())), expected);
            }
        }
    }

    @Test
    void refusesRunsThatClaimMoreThanTheyHold() {
        assertThat(SparseBytes.of(Blob.of(KernelStory.hex("0010000000000000" + "ffffff7f" + "cc"))))
                .isNull();
        assertThat(SparseBytes.of(Blob.of(KernelStory.hex("0010")))).isNull();
        assertThat(SparseBytes.of(Blob.stored("0".repeat(32), () -> ByteBuffer.allocate(0))))
                .isNull();
    }

    private static void assertHolds(SparseBytes bytes, Map<Long, Integer> expected) {
        assertThat(Arrays.stream(bytes.addresses())
                        .mapToObj(address -> Map.entry(address, bytes.get(address)))
                        .toList())
                .isEqualTo(List.copyOf(expected.entrySet()));
    }
}
