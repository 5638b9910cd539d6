package dev.ktrail.inventory.tables;

import dev.ktrail.format.Page;
import java.io.IOException;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.stream.Collectors;

/**
 * The words of kernel memory that one walk went by, with their values. While they all stay the same, so does what a walk
 * finds, and comparing them costs a fraction of one.
 */
final class Footprint {
    static final int BLOCK_BYTES = 512;

    /** A stretch of memory as a walk read it. */
    static final class Block {
        final long start;
        final byte[] bytes = new byte[BLOCK_BYTES];
        /** The 32-bit words that the walk has looked at. */
        final BitSet used = new BitSet(BLOCK_BYTES / Integer.BYTES);

        Block(long start) {
            this.start = start;
        }
    }

    /** What one read takes in: all that was used of a page. */
    private record Stretch(long start, int blocks, int[] offsets, int[] values) {}

    private final List<Stretch> stretches;

    Footprint(Collection<Block> blocks) {
        stretches = blocks.stream()
                .sorted(Comparator.comparingLong(block -> block.start))
                .collect(Collectors.groupingBy(
                        block -> block.start >> Page.SHIFT, LinkedHashMap::new, Collectors.toList()))
                .values()
                .stream()
                .map(Footprint::stretch)
                .toList();
    }

    private static Stretch stretch(List<Block> page) {
        long start = page.getFirst().start;
        int[] offsets = new int
                [page.stream().mapToInt(block -> block.used.cardinality()).sum()];
        int[] values = new int[offsets.length];
        int count = 0;
        for (Block block : page) {
            for (int word = block.used.nextSetBit(0); word >= 0; word = block.used.nextSetBit(word + 1)) {
                offsets[count] = (int) (block.start - start) + word * Integer.BYTES;
                values[count++] = int32(block.bytes, word * Integer.BYTES);
            }
        }
        return new Stretch(start, (int) (page.getLast().start - start) / BLOCK_BYTES + 1, offsets, values);
    }

    static int int32(byte[] bytes, int at) {
        return (bytes[at] & 0xff) | (bytes[at + 1] & 0xff) << 8 | (bytes[at + 2] & 0xff) << 16 | bytes[at + 3] << 24;
    }

    boolean holds(KernelTables.Source memory) {
        byte[][] buffers = new byte[Page.BYTES / BLOCK_BYTES][];
        Arrays.setAll(buffers, index -> new byte[(index + 1) * BLOCK_BYTES]);
        try {
            for (Stretch stretch : stretches) {
                byte[] now = buffers[stretch.blocks - 1];
                memory.read(stretch.start, now);
                for (int index = 0; index < stretch.offsets.length; index++) {
                    if (int32(now, stretch.offsets[index]) != stretch.values[index]) {
                        return false;
                    }
                }
            }
            return true;
        } catch (IOException freed) {
            return false;
        }
    }
}
