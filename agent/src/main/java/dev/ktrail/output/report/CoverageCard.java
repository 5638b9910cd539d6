package dev.ktrail.output.report;

import dev.ktrail.decode.DatedGap;
import dev.ktrail.decode.Moment;
import dev.ktrail.format.BatchSource;
import dev.ktrail.output.report.Card.Tone;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Where the recording's silence proves nothing. */
final class CoverageCard {
    private CoverageCard() {}

    static Card of(Findings findings, List<BatchSource.Damage> damage) {
        ReportScope scope = findings.coverage;
        List<DatedGap> gaps = scope.gaps();
        List<String> lines = new ArrayList<>();
        gaps.stream()
                .collect(Collectors.groupingBy(dated -> Phrases.cause(dated.gap()), TreeMap::new, Collectors.toList()))
                .forEach((cause, alike) -> lines.add(describe(cause, alike, findings)));
        long changes = findings.changes.madeDuringGaps();
        lines.addAll(Phrases.present(
                changes == 0 ? null : Phrases.count(changes, "change") + " made during a gap, and found after it",
                scope.startsLate() ? "The range starts before the recording does" : null,
                scope.endsEarly() ? "The range ends after the recording does" : null,
                damage.isEmpty() ? null : "Damage in " + Phrases.count(damage.size(), "place") + " of the recording"));
        findings.lacked.all().forEach(feature -> lines.add(Phrases.lack(feature)));
        if (lines.isEmpty()) {
            return new Card("Not covered", Tone.GOOD, "Nothing", "no gap, loss or missing feature", lines, List.of());
        }
        int features = findings.lacked.all().size();
        String figure = !gaps.isEmpty()
                ? Phrases.count(gaps.size(), "gap")
                : features > 0 ? Phrases.count(features, "feature") : "Part";
        return new Card(
                "Not covered",
                Tone.WARN,
                figure,
                "silence there proves nothing",
                lines,
                List.of("Coverage is incomplete."));
    }

    private static String describe(String cause, List<DatedGap> alike, Findings findings) {
        long lost = alike.stream()
                .mapToLong(dated -> Objects.requireNonNullElse(dated.gap().count(), 0L))
                .sum();
        ReportScope scope = findings.coverage;
        boolean cut = alike.stream().anyMatch(dated -> scope.cutsStart(dated) || scope.cutsEnd(dated));
        Moment from = alike.getLast().from();
        Moment to = alike.getLast().to();
        List<String> times = Phrases.present(
                alike.size() > 1 && (from != null || to != null) ? "the last" : null,
                from == null ? null : "from " + findings.clock.brief(from.wallNs()),
                to == null ? null : (from == null ? "until " : "to ") + findings.clock.brief(to.wallNs()));
        return String.join(
                ", ",
                Phrases.present(
                        Phrases.count(alike.size(), "gap") + ": " + cause,
                        lost == 0 ? null : Phrases.count(lost, "record") + " lost",
                        times.isEmpty() ? null : String.join(" ", times),
                        cut ? "in part outside the range" : null));
    }
}
