package dev.ktrail.output.report;

import dev.ktrail.format.BatchSource;
import dev.ktrail.model.hooks.state.Livepatch;
import dev.ktrail.output.hooks.Words;
import dev.ktrail.output.report.Card.Tone;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** The answers that open a report. What was not looked for is never reported as absent. */
record Verdict(Tone tone, String headline, List<Card> cards) {
    static Verdict of(Findings findings, List<BatchSource.Damage> damage) {
        Card hooked = HookedCard.of(findings);
        Card unexpected = RuleCards.unexpected(findings);
        Card missing = RuleCards.missing(findings);
        Card unexplained = CodeCards.unexplained(findings);
        Card uncovered = CoverageCard.of(findings, damage);
        List<String> sentences = new ArrayList<>();
        Stream.of(unexplained, unexpected, missing, hooked).forEach(card -> sentences.addAll(card.sentences()));
        if (sentences.isEmpty()) {
            sentences.addAll(calm(findings, unexplained.tone() == Tone.GOOD));
        }
        sentences.addAll(uncovered.sentences());
        List<Card> cards = List.of(hooked, unexpected, missing, unexplained, CodeCards.verified(findings), uncovered);
        Tone worst =
                cards.stream().map(Card::tone).max(Comparator.naturalOrder()).orElseThrow();
        return new Verdict(
                worst == Tone.PLAIN && unexplained.tone() == Tone.GOOD ? Tone.GOOD : worst,
                String.join(" ", sentences),
                cards);
    }

    private static List<String> calm(Findings findings, boolean explained) {
        List<String> patches = findings.end().state().presentLivepatches().stream()
                .map(Livepatch::name)
                .toList();
        return Phrases.present(
                Phrases.count(findings.end().state().hooks().size(), "hook")
                        + (HookedCard.knowsAll(findings) ? " in place at " : " known at ")
                        + findings.clock.brief(findings.coverage.toNs()) + findings.clock.zone() + ", "
                        + Phrases.count(findings.changes.total(), "change") + " seen"
                        + (explained ? ", nothing unexplained." : "."),
                patches.isEmpty() ? null : "Livepatched by " + Words.some(patches, patches.size()) + ".");
    }
}
