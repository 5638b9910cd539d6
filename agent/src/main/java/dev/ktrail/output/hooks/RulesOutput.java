package dev.ktrail.output.hooks;

import dev.ktrail.model.hooks.RuleDraft;
import dev.ktrail.model.hooks.state.HookState;
import dev.ktrail.model.hooks.state.ModuleState;
import dev.ktrail.model.hooks.state.UnmetRule;
import dev.ktrail.output.JsonLine;
import dev.ktrail.output.Out;
import dev.ktrail.output.OutputFormat;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;

/** Prints rules for a configuration file, and what rules say of a kernel beyond its hooks. */
public final class RulesOutput {
    private RulesOutput() {}

    public static void yaml(Out out, String key, List<RuleDraft.Proposal> rules) {
        out.line(key + (rules.isEmpty() ? ": []" : ":"));
        for (RuleDraft.Proposal proposal : rules) {
            if (proposal.caveat() != null) {
                out.line("  # Allows " + proposal.caveat() + ".");
            }
            out.line("  - " + RuleText.of(proposal.rule()));
        }
    }

    /** @param idle whether to name the rules that match nothing and need not */
    public static void verdicts(Out out, OutputFormat format, HookState state, boolean idle) {
        if (format == OutputFormat.TEXT) {
            lines(state, idle).forEach(line -> out.name(line).put('\n'));
            return;
        }
        JsonLine json = new JsonLine(out);
        state.unexpectedModules()
                .forEach(module -> HookJson.fields(json.begin("module"), module).end());
        unmet(
                state,
                idle,
                (list, rule) -> HookJson.fields(json.begin("unmet_rule").string("list", list), rule)
                        .bool("required", rule.rule().required())
                        .bool("certain", rule.certain())
                        .end());
    }

    /** Of an unexpected module; not escaped. */
    static String line(ModuleState module) {
        return "module " + module.name() + "  "
                + Words.provenance(module).stream().map(note -> note + "  ").collect(Collectors.joining())
                + "UNEXPECTED";
    }

    private static List<String> lines(HookState state, boolean idle) {
        List<String> lines = new ArrayList<>();
        state.unexpectedModules().forEach(module -> lines.add(line(module)));
        unmet(
                state,
                idle,
                (list, rule) -> lines.add(list + " rule " + rule.number()
                        + (rule.certain() ? " matches nothing: " : " matches nothing that could be read: ")
                        + RuleText.brief(rule.rule()) + (rule.isMissing() ? "  MISSING" : "")));
        return lines;
    }

    private static void unmet(HookState state, boolean idle, BiConsumer<String, UnmetRule> action) {
        state.unmetHookRules().stream()
                .filter(rule -> idle || rule.rule().required())
                .forEach(rule -> action.accept("expected_hooks", rule));
        state.unmetModuleRules().stream().filter(_ -> idle).forEach(rule -> action.accept("expected_modules", rule));
    }
}
