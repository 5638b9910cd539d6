package dev.ktrail.output.report;

import dev.ktrail.format.fact.HostRules;
import dev.ktrail.model.hooks.state.ModuleState;
import dev.ktrail.output.hooks.RuleText;
import dev.ktrail.output.hooks.Words;
import dev.ktrail.output.report.Alarms.Alarm;
import dev.ktrail.output.report.Alarms.Fault;
import dev.ktrail.output.report.Card.Tone;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** What the recorder's rules say: what is there and should not be, and the reverse. */
final class RuleCards {
    private RuleCards() {}

    static Card unexpected(Findings findings) {
        HostRules rules = findings.coverage.rules();
        long hooks = findings.hooks.unexpected();
        List<String> modules = findings.alarms.subjects(Fault.UNEXPECTED_MODULE);
        boolean none = hooks == 0 && modules.isEmpty();
        if (none && rules.hooks() == null && rules.modules() == null) {
            String withdrawn = newRules(findings);
            return withdrawn == null
                    ? Card.notChecked("Unexpected", "the recorder had no rules for hooks or modules", List.of())
                    : Card.partlyChecked("Unexpected", "none while there were rules", List.of(withdrawn));
        }
        List<HookRow> rows = findings.hooks.rows().stream()
                .filter(row -> row.life().unexpected())
                .toList();
        List<Alarm> alarms = findings.alarms.rows(Fault.UNEXPECTED_MODULE);
        List<String> doubts = Phrases.present(newRules(findings), unjudged(findings));
        List<String> lines = new ArrayList<>(doubts);
        alarms.forEach(alarm -> lines.add("module " + alarm.describe(findings.clock)));
        rows.stream()
                .sorted(Comparator.comparing(row -> !row.stands()))
                .forEach(row -> lines.add(HookedCard.describe(row, findings)));
        if (none) {
            return new Card(
                    "Unexpected", doubts.isEmpty() ? Tone.GOOD : Tone.PLAIN, "0", judged(rules), lines, List.of());
        }
        List<String> sentences = Phrases.present(
                hooks == 0
                        ? null
                        : Phrases.count(hooks, "unexpected hook")
                                + findings.clock.first(
                                        rows.stream().map(row -> row.life().start())),
                modules.isEmpty()
                        ? null
                        : "Unexpected " + Phrases.named("module", modules)
                                + findings.clock.first(alarms.stream().map(Alarm::start)));
        String figure = String.join(
                ", ",
                Phrases.present(
                        hooks == 0 ? null : Phrases.count(hooks, "hook"),
                        modules.isEmpty() ? null : Phrases.count(modules.size(), "module")));
        return new Card(
                "Unexpected", Tone.BAD, figure, "not covered by any rule, at some time in the range", lines, sentences);
    }

    private static String judged(HostRules rules) {
        if (rules.hooks() == null) {
            return "among modules; there were no rules for hooks";
        }
        return rules.modules() == null ? "among hooks; there were no rules for modules" : "among hooks and modules";
    }

    private static @Nullable String newRules(Findings findings) {
        OptionalLong sinceNs = findings.coverage.rulesSinceNs();
        return sinceNs.isEmpty() ? null : "The rules changed at " + findings.clock.brief(sinceNs.getAsLong());
    }

    private static @Nullable String unjudged(Findings findings) {
        List<ModuleState> modules = findings.end().state().modules();
        if (findings.coverage.rules().modules() == null) {
            return null;
        }
        if (modules == null) {
            return "The modules could not be listed";
        }
        List<String> names = modules.stream()
                .filter(module -> module.unexpected() == null)
                .map(ModuleState::name)
                .toList();
        return names.isEmpty() ? null : Phrases.named("module", names) + " could not be judged";
    }

    static Card missing(Findings findings) {
        List<String> missing = findings.alarms.subjects(Fault.MISSING_HOOK);
        List<Alarm> alarms = findings.alarms.rows(Fault.MISSING_HOOK);
        List<String> unsure = findings.end().state().unmetHookRules().stream()
                .filter(unmet -> unmet.rule().required() && !unmet.certain())
                .map(unmet -> RuleText.brief(unmet.rule()))
                .toList();
        List<String> lines = new ArrayList<>(Phrases.present(
                newRules(findings),
                unsure.isEmpty() ? null : Words.some(unsure, unsure.size()) + " may be met by what could not be read"));
        alarms.forEach(alarm -> lines.add(alarm.describe(findings.clock)));
        if (!missing.isEmpty()) {
            String sentence = Phrases.count(missing.size(), "required hook") + " missing"
                    + findings.clock.first(alarms.stream().map(Alarm::start));
            return new Card(
                    "Missing",
                    Tone.BAD,
                    Phrases.count(missing.size(), "hook"),
                    "required by a rule, and absent at some time in the range",
                    lines,
                    List.of(sentence));
        }
        long required =
                Objects.requireNonNullElse(findings.coverage.rules().hooks(), List.<HostRules.Rule>of()).stream()
                        .filter(HostRules.Rule::required)
                        .count();
        if (required == 0) {
            return Card.notChecked(
                    "Missing", "no rule required a hook" + (lines.isEmpty() ? "" : " at the end"), lines);
        }
        String caption = "of " + Phrases.count(required, "required hook");
        return unsure.isEmpty()
                ? new Card("Missing", lines.isEmpty() ? Tone.GOOD : Tone.PLAIN, "0", caption, lines, List.of())
                : new Card("Missing", Tone.WARN, "None known", caption, lines, List.of());
    }
}
