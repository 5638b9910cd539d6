package dev.ktrail.bench;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Arrays;
import java.util.stream.Collectors;

/** Prints results as Markdown tables, ready for docs/performance.md. */
public final class Figures {
    private Figures() {}

    public static void table(String title, String... headings) {
        System.out.println("\n" + title + "\n");
        row((Object[]) headings);
        System.out.println("|" + "---|".repeat(headings.length));
    }

    public static void row(Object... cells) {
        System.out.println(Arrays.stream(cells)
                .map(cell -> cell instanceof Double value ? round(value) : cell.toString())
                .collect(Collectors.joining(" | ", "| ", " |")));
    }

    static void targets() {
        table("Against the targets:", "Figure", "Measured", "Target", "Met");
    }

    /** A cost below zero is a fault of the measurement, such as noise in the run that is subtracted. */
    static void atMost(String figure, double measured, double target) {
        String met = measured <= target ? "yes" : "**no**";
        row(figure, measured, "≤ " + round(target), measured < 0 ? "**not measurable**" : met);
    }

    static void atLeast(String figure, double measured, double target) {
        row(figure, measured, "≥ " + round(target), measured >= target ? "yes" : "**no**");
    }

    private static String round(double value) {
        if (!Double.isFinite(value)) {
            return "undefined";
        }
        return BigDecimal.valueOf(value)
                .round(new MathContext(3))
                .stripTrailingZeros()
                .toPlainString();
    }
}
