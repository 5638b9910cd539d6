package dev.ktrail.perfdata.convert;

import dev.ktrail.format.BatchSource;
import dev.ktrail.format.DamagedException;
import java.nio.BufferUnderflowException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The damage found in one pass, with repeats counted and not listed. */
public final class Problems {
    private static final int MAX_LISTED = 100;

    private record Problem(String file, String text) {}

    private final Map<Problem, Long> counts = new LinkedHashMap<>();

    public void add(String file, String text) {
        Problem problem = new Problem(file, text);
        boolean listed = counts.size() < MAX_LISTED || counts.containsKey(problem);
        counts.merge(listed ? problem : new Problem(file, "more is unreadable"), 1L, Long::sum);
    }

    /** Runs a parser of one part. What it took in before it failed stays in effect. */
    public void parse(String file, String part, Runnable parser) {
        try {
            parser.run();
        } catch (BufferUnderflowException e) {
            add(file, "cut short or malformed: " + part);
        } catch (DamagedException e) {
            add(file, String.valueOf(e.getMessage()));
        }
    }

    public List<BatchSource.Damage> list() {
        List<BatchSource.Damage> damage = new ArrayList<>();
        counts.forEach((problem, count) -> damage.add(new BatchSource.Damage(problem.file(), problem.text(), count)));
        return damage;
    }
}
