package dev.ktrail.model.calls;

import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.ToIntFunction;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Hits by key in bounded memory, by lossy counting: rare keys are dropped, so a frequent one is found however late it
 * comes, and each count says how far it may fall short.
 */
public final class TopCounts<K> {
    /** Of an entry, its count and a key without its text. */
    private static final int ENTRY_BYTES = 128;

    /**
     * One key's hits.
     *
     * @param key null for those whose key is unknown
     * @param shortfall how many more it may have had before it was dropped; 0 if {@code hits} is exact
     */
    public record Row<K>(@Nullable K key, long hits, long shortfall) {}

    private static final class Count {
        final long shortfall;
        long hits;

        Count(long shortfall) {
            this.shortfall = shortfall;
        }

        long upperBound() {
            return hits + shortfall;
        }
    }

    private final CountBudget budget;
    private final ToIntFunction<K> characters;
    private final Comparator<K> order;
    private final Map<@Nullable K, Count> counts = new HashMap<>();
    private long droppedHits;

    /** The most hits that a key which is not in the table can have had. */
    private long threshold;

    /** @param order of keys with equal counts */
    TopCounts(CountBudget budget, ToIntFunction<K> characters, Comparator<K> order) {
        this.budget = budget;
        this.characters = characters;
        this.order = order;
        budget.join(this);
    }

    void add(@Nullable K key) {
        Count count = counts.get(key);
        if (count != null) {
            count.hits++;
            return;
        }
        count = new Count(threshold);
        count.hits++;
        counts.put(key, count);
        budget.charge(bytes(key));
    }

    /** Most hits first. */
    public List<Row<K>> rows() {
        return counts.entrySet().stream()
                .map(entry -> new Row<K>(entry.getKey(), entry.getValue().hits, entry.getValue().shortfall))
                .sorted(Comparator.<Row<K>>comparingLong(Row::hits)
                        .reversed()
                        .thenComparing(Row::key, Comparator.nullsLast(order)))
                .toList();
    }

    /** The hits that no row counts. */
    public long droppedHits() {
        return droppedHits;
    }

    /** The most hits that a key with no row can have had. */
    public long mostOfDropped() {
        return threshold;
    }

    LongStream upperBounds() {
        return counts.values().stream().mapToLong(Count::upperBound);
    }

    /** Returns the bytes that this frees. */
    long dropUpTo(long upperBound) {
        long freed = 0;
        for (Iterator<Map.Entry<@Nullable K, Count>> entries = counts.entrySet().iterator(); entries.hasNext(); ) {
            Map.Entry<@Nullable K, Count> entry = entries.next();
            Count count = entry.getValue();
            if (count.upperBound() <= upperBound) {
                droppedHits += count.hits;
                threshold = Math.max(threshold, count.upperBound());
                freed += bytes(entry.getKey());
                entries.remove();
            }
        }
        return freed;
    }

    private long bytes(@Nullable K key) {
        return ENTRY_BYTES + (key == null ? 0 : (long) Character.BYTES * characters.applyAsInt(key));
    }
}
