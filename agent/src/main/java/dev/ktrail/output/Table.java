package dev.ktrail.output;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Text in aligned columns. Cells are escaped, so they may hold any name. */
public final class Table {
    private final List<String[]> rows = new ArrayList<>();
    private final int[] widths;
    private final boolean[] right;

    public Table(String... headings) {
        widths = new int[headings.length];
        right = new boolean[headings.length];
        row(headings);
    }

    /** Aligns these columns, counted from 0, to the right. */
    public Table alignRight(int... columns) {
        for (int column : columns) {
            right[column] = true;
        }
        return this;
    }

    public void row(String... cells) {
        String[] safe = Arrays.stream(cells).map(Escapes::forTerminal).toArray(String[]::new);
        for (int column = 0; column < safe.length; column++) {
            widths[column] = Math.max(widths[column], safe[column].length());
        }
        rows.add(safe);
    }

    public void print(Out out) {
        for (String[] row : rows) {
            StringBuilder line = new StringBuilder();
            for (int column = 0; column < row.length; column++) {
                String padding = " ".repeat(widths[column] - row[column].length());
                line.append(right[column] ? padding + row[column] : row[column] + padding)
                        .append("  ");
            }
            out.line(line.toString().stripTrailing());
        }
    }
}
