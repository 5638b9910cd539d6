package dev.ktrail.decode;

import java.util.LinkedHashMap;
import org.jspecify.annotations.Nullable;

/** A map that forgets what was written longest ago. Reading changes nothing, so what it holds depends on input alone. */
public final class Recent<K, V> {
    private final LinkedHashMap<K, V> entries = new LinkedHashMap<>();
    private final int capacity;

    public Recent(int capacity) {
        this.capacity = capacity;
    }

    public @Nullable V get(K key) {
        return entries.get(key);
    }

    /** Returns the value that this one displaced, by its key or by age. */
    public @Nullable V put(K key, V value) {
        V replaced = entries.putLast(key, value);
        return entries.size() > capacity ? entries.pollFirstEntry().getValue() : replaced;
    }

    public @Nullable V remove(K key) {
        return entries.remove(key);
    }

    public Iterable<V> values() {
        return entries.values();
    }

    public void clear() {
        entries.clear();
    }
}
