package dev.ktrail.output.report;

import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/** The latest items up to a limit, where ordinary ones never displace those that matter more. */
final class Latest<T> {
    private final Deque<T> important = new ArrayDeque<>();
    private final Deque<T> ordinary = new ArrayDeque<>();
    private final int limit;
    private long dropped;

    /** Each kind has a limit of its own. */
    Latest(int limit) {
        this.limit = limit;
    }

    void add(T item, boolean matters) {
        Deque<T> kind = matters ? important : ordinary;
        kind.add(item);
        if (kind.size() > limit) {
            kind.remove();
            dropped++;
        }
    }

    List<T> sorted(ToLongFunction<T> time) {
        return Stream.concat(important.stream(), ordinary.stream())
                .sorted(Comparator.comparingLong(time))
                .toList();
    }

    long dropped() {
        return dropped;
    }
}
