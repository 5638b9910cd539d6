package dev.ktrail.output.metrics;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * The meters that read one snapshot, which is taken once for a scrape. Where the snapshot or a value is null, the
 * series is absent.
 *
 * <p>Names are spelt as Prometheus shows them.
 */
public final class Meters<S> {
    private final Consumer<Family> families;

    /** Each takes the snapshot, and returns how many series it had to leave out. */
    private final List<ToIntFunction<@Nullable S>> readers = new CopyOnWriteArrayList<>();

    /** @param families hears of each new one */
    Meters(Consumer<Family> families) {
        this.families = families;
    }

    public Meters<S> gauge(String name, String help, Function<S, @Nullable Number> value) {
        return gauges(name, help, List.of(), (snapshot, rows) -> rows.put(value.apply(snapshot)));
    }

    /** A gauge of 1 or 0. */
    public Meters<S> flag(String name, String help, Function<S, @Nullable Boolean> value) {
        return gauges(name, help, List.of(), (snapshot, rows) -> rows.flag(value.apply(snapshot)));
    }

    public Meters<S> counter(String name, String help, Function<S, @Nullable Number> value) {
        return counters(name, help, List.of(), (snapshot, rows) -> rows.put(value.apply(snapshot)));
    }

    public Meters<S> gauges(String name, String help, List<String> labels, BiConsumer<S, Rows> values) {
        return family(new Family(Family.Kind.GAUGE, name, help, labels), values);
    }

    public Meters<S> counters(String name, String help, List<String> labels, BiConsumer<S, Rows> values) {
        return family(new Family(Family.Kind.COUNTER, name, help, labels), values);
    }

    /** Meters of a part of the snapshot, which may be null. */
    public <T> Meters<T> map(Function<S, @Nullable T> part) {
        Meters<T> meters = new Meters<>(families);
        readers.add(snapshot -> meters.refresh(snapshot == null ? null : part.apply(snapshot)));
        return meters;
    }

    /** Meters that are absent unless the snapshot passes a test. */
    public Meters<S> when(Predicate<S> known) {
        return this.<S>map(snapshot -> known.test(snapshot) ? snapshot : null);
    }

    /** Shows {@code action} each snapshot that is not null, before any meter is printed. */
    public void onScrape(Consumer<S> action) {
        readers.add(snapshot -> {
            if (snapshot != null) {
                action.accept(snapshot);
            }
            return 0;
        });
    }

    /** Returns how many series were left out because their family is full. */
    int refresh(@Nullable S snapshot) {
        int omitted = 0;
        for (ToIntFunction<@Nullable S> reader : readers) {
            omitted += reader.applyAsInt(snapshot);
        }
        return omitted;
    }

    private Meters<S> family(Family family, BiConsumer<S, Rows> values) {
        families.accept(family);
        readers.add(snapshot -> {
            Rows rows = family.newRows();
            if (snapshot != null) {
                values.accept(snapshot, rows);
            }
            family.show(rows);
            return rows.omitted();
        });
        return this;
    }
}
