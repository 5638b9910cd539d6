package dev.ktrail.model.diff;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** Collects what was not compared: one entry for each thing, side and reason. */
final class Omissions {
    private final Map<Omission, Set<String>> names = new TreeMap<>(
            Comparator.comparing(Omission::side).thenComparing(Omission::reason).thenComparing(Omission::what));

    void add(Difference.What what, KernelView view, Omission.Reason reason, String... concerned) {
        names.computeIfAbsent(new Omission(what, view.side(), reason, List.of()), _ -> new TreeSet<>())
                .addAll(List.of(concerned));
    }

    List<Omission> all() {
        return names.entrySet().stream()
                .map(entry -> new Omission(
                        entry.getKey().what(),
                        entry.getKey().side(),
                        entry.getKey().reason(),
                        List.copyOf(entry.getValue())))
                .toList();
    }
}
