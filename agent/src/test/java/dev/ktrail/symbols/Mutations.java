package dev.ktrail.symbols;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.Random;

/** Feeds a parser seeded corruptions of a good input. Each must parse, or be refused, in little memory. */
public final class Mutations {
    private static final long MAX_ALLOCATED_BYTES = 32 << 20;
    private static final long[] EXTREMES = {
        0, 1, -1, 0x7f, 0xffff, Integer.MAX_VALUE, 1L << 31, Long.MAX_VALUE, Long.MIN_VALUE
    };

    public interface Parser {
        void parse(byte[] input) throws Exception;
    }

    private Mutations() {}

    public static void survive(byte[] good, int rounds, Class<? extends Exception> refusal, Parser parser)
            throws Exception {
        parser.parse(good);
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        int refused = 0;
        for (int seed = 0; seed < rounds; seed++) {
            byte[] input = mutate(good, new Random(seed * 0x9e3779b97f4a7c15L));
            long before = threads.getCurrentThreadAllocatedBytes();
            try {
                parser.parse(input);
            } catch (Exception e) {
                if (!refusal.isInstance(e)) {
                    throw new AssertionError("seed " + seed + " was not refused cleanly", e);
                }
                refused++;
            }
            assertThat(threads.getCurrentThreadAllocatedBytes() - before)
                    .as("bytes allocated for seed %d", seed)
                    .isLessThan(MAX_ALLOCATED_BYTES);
        }
        assertThat(refused)
                .as("refusals, if the mutations reach the parser at all")
                .isBetween(1, rounds - 1);
    }

    private static byte[] mutate(byte[] good, Random random) {
        byte[] bytes = Arrays.copyOf(good, random.nextInt(10) == 0 ? 1 + random.nextInt(good.length) : good.length);
        for (int count = 1 + random.nextInt(6); count > 0; count--) {
            // Headers and tables crowd a file's two ends.
            int span = random.nextBoolean() ? bytes.length : Math.min(bytes.length, 64 << random.nextInt(7));
            int at = random.nextBoolean() ? random.nextInt(span) : bytes.length - 1 - random.nextInt(span);
            switch (random.nextInt(3)) {
                case 0 -> bytes[at] = (byte) (bytes[at] ^ 1 << random.nextInt(8));
                case 1 -> bytes[at] = good[random.nextInt(good.length)];
                default -> {
                    int width = 1 << random.nextInt(4);
                    long value = EXTREMES[random.nextInt(EXTREMES.length)];
                    for (int index = 0; index < width && (at & -width) + index < bytes.length; index++) {
                        bytes[(at & -width) + index] = (byte) (value >> (8 * index));
                    }
                }
            }
        }
        return bytes;
    }
}
