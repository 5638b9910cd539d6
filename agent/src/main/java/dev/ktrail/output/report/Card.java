package dev.ktrail.output.report;

import java.util.List;
import java.util.stream.Stream;

/**
 * One answer of the verdict: a figure, what it counts, and the particulars.
 *
 * @param lines those past the first few are left to the sections, so a caveat must come first
 * @param sentences what it adds to the headline
 */
record Card(String title, Tone tone, String figure, String caption, List<String> lines, List<String> sentences) {
    private static final int MAX_LINES = 6;

    /** In rising order of concern. */
    enum Tone {
        GOOD,
        PLAIN,
        WARN,
        BAD
    }

    Card {
        if (lines.size() > MAX_LINES) {
            String more = "and " + Phrases.number(lines.size() - MAX_LINES + 1) + " more, listed below";
            lines = Stream.concat(lines.stream().limit(MAX_LINES - 1), Stream.of(more))
                    .toList();
        }
    }

    static Card partlyChecked(String title, String extent, List<String> lines) {
        return new Card(title, Tone.PLAIN, "Partly checked", extent, lines, List.of());
    }

    static Card notChecked(String title, String reason, List<String> lines) {
        return new Card(title, Tone.PLAIN, "Not checked", reason, lines, List.of());
    }
}
