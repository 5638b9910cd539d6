package dev.ktrail.symbols;

import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.TreeSet;

/** Keeps the few names nearest to a misspelt one out of any number offered. */
public final class NearestNames {
    private static final int KEPT = 5;
    private static final int SHORTEST_FRAGMENT = 4;
    private static final int LONGEST_COMPARED = 256;

    private record Candidate(int rank, String name) {}

    private final String wanted;
    private final int maxEdits;
    private final TreeSet<Candidate> best = new TreeSet<>(Comparator.comparingInt(Candidate::rank)
            .thenComparingInt(candidate -> candidate.name().length())
            .thenComparing(Candidate::name));

    public NearestNames(String wanted) {
        this.wanted = wanted.toLowerCase(Locale.ROOT);
        this.maxEdits = wanted.length() < 5 ? 1 : 2;
    }

    public static NearestNames among(String wanted, Iterable<String> names) {
        NearestNames nearest = new NearestNames(wanted);
        names.forEach(nearest::offer);
        return nearest;
    }

    public void offer(String name) {
        String lower = name.toLowerCase(Locale.ROOT);
        boolean comparable =
                Math.abs(lower.length() - wanted.length()) <= maxEdits && lower.length() <= LONGEST_COMPARED;
        int edits = comparable ? edits(lower) : Integer.MAX_VALUE;
        if (edits <= maxEdits) {
            best.add(new Candidate(edits, name));
        } else if (wanted.length() >= SHORTEST_FRAGMENT && lower.contains(wanted)) {
            best.add(new Candidate(maxEdits + (lower.endsWith(wanted) ? 1 : 2), name));
        }
        if (best.size() > KEPT) {
            best.pollLast();
        }
    }

    /** The nearest first. */
    public List<String> names() {
        return best.stream().map(Candidate::name).toList();
    }

    /** {@code " Did you mean a, b?"}, or nothing if no name came near. */
    public String question() {
        return best.isEmpty() ? "" : " Did you mean " + String.join(", ", names()) + "?";
    }

    /** Insertions, deletions, substitutions and swaps of neighbours; gives up once it must exceed the maximum. */
    private int edits(String name) {
        int[] twoBack = new int[name.length() + 1];
        int[] previous = new int[name.length() + 1];
        int[] row = new int[name.length() + 1];
        for (int column = 0; column <= name.length(); column++) {
            previous[column] = column;
        }
        for (int line = 1; line <= wanted.length(); line++) {
            row[0] = line;
            int least = line;
            for (int column = 1; column <= name.length(); column++) {
                int change = wanted.charAt(line - 1) == name.charAt(column - 1) ? 0 : 1;
                row[column] = Math.min(previous[column - 1] + change, Math.min(previous[column], row[column - 1]) + 1);
                if (line > 1
                        && column > 1
                        && wanted.charAt(line - 1) == name.charAt(column - 2)
                        && wanted.charAt(line - 2) == name.charAt(column - 1)) {
                    row[column] = Math.min(row[column], twoBack[column - 2] + 1);
                }
                least = Math.min(least, row[column]);
            }
            if (least > maxEdits) {
                return least;
            }
            int[] spare = twoBack;
            twoBack = previous;
            previous = row;
            row = spare;
        }
        return previous[name.length()];
    }
}
