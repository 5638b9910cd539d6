package dev.ktrail.output.report;

import dev.ktrail.decode.DatedGap;
import dev.ktrail.decode.Location;
import dev.ktrail.format.BatchSource;
import dev.ktrail.format.fact.Feature;
import dev.ktrail.model.hooks.state.Actor;
import dev.ktrail.model.hooks.state.FtraceState;
import dev.ktrail.model.hooks.state.Hook;
import dev.ktrail.model.hooks.state.HookState;
import dev.ktrail.model.hooks.state.Livepatch;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The answers that open a report. What was not looked for is never reported as absent. */
record Verdict(Tone tone, String headline, List<Card> cards) {
    private static final int MAX_LINES = 6;

    /** In rising order of concern. */
    enum Tone {
        GOOD,
        PLAIN,
        WARN,
        BAD
    }

    /** One answer: a figure, what it counts, and the particulars. */
    record Card(String title, Tone tone, String figure, String caption, List<String> lines) {
        Card {
            if (lines.size() > MAX_LINES) {
                String more = "and " + Phrases.number(lines.size() - MAX_LINES + 1) + " more, listed below";
                lines = Stream.concat(lines.stream().limit(MAX_LINES - 1), Stream.of(more))
                        .toList();
            }
        }
    }

    static Verdict of(Findings findings, List<BatchSource.Damage> damage) {
        List<String> faults = faults(findings.end().state());
        Card hooked = hooked(findings, faults);
        Card unexpected = unexpected(findings);
        Card unexplained = unexplained(findings);
        Card uncovered = uncovered(findings, damage);
        List<Card> cards = List.of(hooked, unexpected, unexplained, uncovered);
        List<String> sentences = new ArrayList<>();
        List<String> hidden = findings.hidden.all();
        if (!hidden.isEmpty()) {
            sentences.add(
                    hidden.size() == 1
                            ? "Module " + hidden.getFirst() + " was hidden."
                            : Phrases.count(hidden.size(), "module") + " were hidden.");
        }
        if (findings.anyUnexplained()) {
            sentences.add("Kernel code changed in a way that nothing explains.");
        }
        if (unexpected.tone() == Tone.BAD) {
            sentences.add(unexpected.figure() + (findings.hooks.unexpected() == 1 ? " hook is" : " hooks are")
                    + " unexpected.");
        }
        faults.stream().limit(1).forEach(fault -> sentences.add(fault + "."));
        if (sentences.isEmpty()) {
            sentences.add(Phrases.count(findings.end().state().hooks().size(), "hook")
                    + (knowsAll(findings) ? " in place, " : " known, ")
                    + Phrases.count(findings.changes.total(), "change") + " seen"
                    + (unexplained.tone() == Tone.GOOD ? ", nothing unexplained." : "."));
        }
        if (uncovered.tone() == Tone.WARN) {
            sentences.add("Coverage is incomplete.");
        }
        Tone worst =
                cards.stream().map(Card::tone).max(Comparator.naturalOrder()).orElseThrow();
        return new Verdict(
                worst == Tone.PLAIN && unexplained.tone() == Tone.GOOD ? Tone.GOOD : worst,
                String.join(" ", sentences),
                cards);
    }

    private static boolean knowsAll(Findings findings) {
        return findings.end().state().listsFunctions() && findings.end().gaps().isEmpty();
    }

    /** Ways in which hooks that are meant to work do not. */
    private static List<String> faults(HookState state) {
        List<String> faults = new ArrayList<>();
        if (state.ftrace() == FtraceState.DISABLED || state.ftrace() == FtraceState.FAILED) {
            faults.add(state.ftrace() == FtraceState.FAILED ? "Ftrace has failed" : "Ftrace is switched off");
        }
        for (Livepatch patch : state.livepatches()) {
            List<Location> unhooked = state.unhooked(patch);
            if (patch.isLost() || patch.state().inTransition()) {
                faults.add("Livepatch " + patch.name() + " is "
                        + (patch.state().inTransition() ? "in transition" : "disabled"));
            } else if (!unhooked.isEmpty()) {
                faults.add("Livepatch " + patch.name() + " is not in effect on "
                        + unhooked.getFirst().describe()
                        + (unhooked.size() > 1 ? " and " + (unhooked.size() - 1) + " more" : ""));
            }
        }
        return faults;
    }

    private static Card hooked(Findings findings, List<String> faults) {
        HookState state = findings.end().state();
        List<String> lines = new ArrayList<>(faults);
        if (!findings.end().gaps().isEmpty()) {
            lines.add("A gap may hide later changes");
        } else if (!state.listsFunctions()) {
            lines.add("Hooks older than the recording may be missing");
        }
        findings.hooks.rows().stream()
                .filter(row -> findings.stands(row) && !row.partial())
                .sorted(Comparator.comparingInt(Verdict::rank))
                .map(Verdict::describe)
                .forEach(lines::add);
        Map<String, Long> byMechanism = state.hooks().stream()
                .collect(Collectors.groupingBy(hook -> hook.mechanism().label(), TreeMap::new, Collectors.counting()));
        String caption = byMechanism.entrySet().stream()
                .map(entry -> Phrases.number(entry.getValue()) + " " + entry.getKey())
                .collect(Collectors.joining(", "));
        boolean unknown = state.hooks().isEmpty() && !knowsAll(findings);
        return new Card(
                "Hooked at the end",
                faults.isEmpty() ? Tone.PLAIN : Tone.WARN,
                unknown ? "None known" : Phrases.number(state.hooks().size()),
                caption,
                lines);
    }

    /** What sits on a livepatch comes first, and the recorder's own probes last. */
    private static int rank(HookRows.Row row) {
        Actor by = row.hook().by();
        return row.hook().onLivepatched() ? 0 : by != null && by.own() ? 2 : 1;
    }

    private static String describe(HookRows.Row row) {
        String makers = HookRows.makers(row.hook());
        boolean madeFirst = row.hook().attachments().stream()
                .filter(one -> one.actors().findAny().isPresent())
                .limit(1)
                .allMatch(one -> one.by() != null);
        return row.hook().mechanism().label() + " on "
                + (row.count() > 1
                        ? Phrases.count(row.count(), "function")
                        : row.hook().place())
                + (row.count() == 1 && row.hook().onLivepatched() ? ", which is livepatched" : "")
                + (makers.isEmpty() ? "" : (madeFirst ? ", by " : ", ") + makers);
    }

    private static Card unexpected(Findings findings) {
        long count = findings.hooks.unexpected();
        if (count == 0 && !findings.coverage.hasRules()) {
            return new Card(
                    "Unexpected", Tone.PLAIN, "Not checked", "the recorder had no rules for expected hooks", List.of());
        }
        Set<Hook.Key> atEnd =
                findings.end().state().hooks().stream().map(Hook::key).collect(Collectors.toSet());
        Predicate<HookRows.Row> remains = row -> findings.stands(row)
                || (!row.removed()
                        && Objects.equals(
                                row.to().bootId(), findings.coverage.run().bootId())
                        && atEnd.contains(row.hook().key()));
        List<String> lines = findings.hooks.rows().stream()
                .filter(row -> row.fresh() > 0)
                .sorted(Comparator.comparing(row -> !remains.test(row)))
                .map(row -> describe(row) + (remains.test(row) ? "" : " (gone)"))
                .toList();
        String caption = count == 0 ? "the rules cover every hook seen" : "not covered by any rule";
        return new Card("Unexpected", count == 0 ? Tone.GOOD : Tone.BAD, Phrases.number(count), caption, lines);
    }

    private static Card unexplained(Findings findings) {
        ChangeRows changes = findings.changes;
        List<String> lines = new ArrayList<>();
        List<String> hidden = findings.hidden.all();
        hidden.forEach(name -> lines.add("Module " + name + " was in the kernel, but not on its list"));
        long standing = findings.code.unexplainedBytes().orElse(0);
        if (standing > 0) {
            lines.add(Phrases.count(standing, "byte") + " still wrong at the end");
        }
        changes.firstUnexplained().forEach(row -> lines.add(row.line().subject()));
        if (changes.duringGaps() > 0) {
            lines.add(Phrases.count(changes.duringGaps(), "change") + " that a gap could explain");
        }
        if (changes.unreported() > 0) {
            lines.add(Phrases.count(changes.unreported(), "change") + " that the kernel may not have reported");
        }
        if (changes.unclassified() > 0) {
            lines.add(Phrases.count(changes.unclassified(), "reported poke") + " of no known kind");
        }
        if (findings.anyUnexplained()) {
            String figure = changes.unexplained() > 0 ? Phrases.number(changes.unexplained()) : "Earlier";
            return new Card("Unexplained", Tone.BAD, figure, "changed with no record of it", lines);
        }
        if (!hidden.isEmpty()) {
            return new Card("Unexplained", Tone.BAD, Phrases.count(hidden.size(), "module"), "hidden", lines);
        }
        if (findings.code.unexplainedBytes().isEmpty()) {
            return new Card(
                    "Unexplained",
                    Tone.PLAIN,
                    "Not checked",
                    "the kernel's code was not compared with a full record of its patches",
                    lines);
        }
        return new Card(
                "Unexplained",
                lines.isEmpty() ? Tone.GOOD : Tone.WARN,
                "0",
                "none found; a change since the last periodic scan would not show",
                lines);
    }

    private static Card uncovered(Findings findings, List<BatchSource.Damage> damage) {
        List<DatedGap> gaps = findings.coverage.gaps();
        List<String> lines = new ArrayList<>();
        Map<String, List<DatedGap>> byCause = gaps.stream()
                .collect(Collectors.groupingBy(dated -> Phrases.cause(dated.gap()), TreeMap::new, Collectors.toList()));
        byCause.forEach((cause, alike) -> {
            long lost = alike.stream()
                    .mapToLong(dated -> Objects.requireNonNullElse(dated.gap().count(), 0L))
                    .sum();
            lines.add(Phrases.count(alike.size(), "gap") + ": " + cause
                    + (lost == 0 ? "" : ", " + Phrases.count(lost, "record") + " lost"));
        });
        if (findings.coverage.startsLate()) {
            lines.add("The range starts before the recording does");
        }
        if (findings.coverage.endsEarly()) {
            lines.add("The range ends after the recording does");
        }
        if (!damage.isEmpty()) {
            lines.add("Damage in " + Phrases.count(damage.size(), "place") + " of the recording");
        }
        for (Feature feature : findings.coverage.lacking()) {
            lines.add(feature.name() + (feature.available() == null ? " is unproven" : " was missing"));
        }
        if (lines.isEmpty()) {
            return new Card("Not covered", Tone.GOOD, "Nothing", "no gap, loss or missing feature", lines);
        }
        int features = findings.coverage.lacking().size();
        String figure = !gaps.isEmpty()
                ? Phrases.count(gaps.size(), "gap")
                : features > 0 ? Phrases.count(features, "feature") : "Part";
        return new Card("Not covered", Tone.WARN, figure, "silence there proves nothing", lines);
    }
}
