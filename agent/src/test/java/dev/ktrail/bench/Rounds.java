package dev.ktrail.bench;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;

/** Contenders that take turns, so that a machine's drift falls on all alike. */
final class Rounds<T> {
    static final int COUNT = Integer.getInteger("rounds", 5);

    private final Map<String, Supplier<T>> contenders = new LinkedHashMap<>();
    private final Map<String, List<T>> results = new LinkedHashMap<>();

    Rounds<T> add(String name, Supplier<T> contender) {
        contenders.put(name, contender);
        results.put(name, new ArrayList<>());
        return this;
    }

    Rounds<T> run() {
        for (int round = 0; round < COUNT; round++) {
            contenders.forEach((name, contender) -> results.get(name).add(contender.get()));
        }
        return this;
    }

    /** A row for each contender, with the median of each figure. */
    void print(String title, List<String> headings, Function<T, double[]> figures) {
        Figures.table(title, headings.toArray(String[]::new));
        for (String name : contenders.keySet()) {
            Object[] cells = new Object[headings.size()];
            cells[0] = name;
            for (int column = 1; column < cells.length; column++) {
                int index = column - 1;
                cells[column] = median(name, result -> figures.apply(result)[index]);
            }
            Figures.row(cells);
        }
    }

    double median(String name, ToDoubleFunction<T> figure) {
        double[] sorted =
                results.get(name).stream().mapToDouble(figure).sorted().toArray();
        return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
    }

    double max(String name, ToDoubleFunction<T> figure) {
        return results.get(name).stream().mapToDouble(figure).max().orElseThrow();
    }

    double ratio(String name, String base, ToDoubleFunction<T> figure) {
        return median(name, figure) / median(base, figure);
    }
}
