package dev.ktrail.format;

import java.util.Collection;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;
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

    public Collection<V> values() {
        return entries.values();
    }

    /** Removes the entries whose key passes the test, and tells {@code removed} of their values. */
    public void removeIf(Predicate<K> test, Consumer<V> removed) {
        for (Iterator<Map.Entry<K, V>> all = entries.entrySet().iterator(); all.hasNext(); ) {
            Map.Entry<K, V> entry = all.next();
            if (test.test(entry.getKey())) {
                removed.accept(entry.getValue());
                all.remove();
            }
        }
    }

    public void clear() {
        entries.clear();
    }
}
