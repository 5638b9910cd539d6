package dev.ktrail.cli.read;

import dev.ktrail.format.fact.HostRules;
import dev.ktrail.model.hooks.HooksAt;
import dev.ktrail.model.hooks.state.Hook;
import dev.ktrail.model.hooks.state.HookState;
import dev.ktrail.model.hooks.state.ModuleState;
import dev.ktrail.model.timeline.Filter;
import dev.ktrail.output.hooks.Words;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** How rules that are not deployed yet fare on one kernel. What a filter leaves out does not count. */
record RuleTrial(HostRules rules, HooksAt.Answer answer, Filter filter) {
    boolean wouldAlert() {
        HookState state = answer.state();
        return hooks().flatMap(hook -> hook.uncovered().stream()).anyMatch(filter::accepts)
                || (filter.isEmpty()
                        && !(state.missingHooks().isEmpty()
                                && state.unexpectedModules().isEmpty()));
    }

    /** What is unknown and could raise an alert; not escaped. */
    List<String> unknowns() {
        if (!answer.isCurrent()) {
            return List.of("the kernel's state at that time");
        }
        HookState state = answer.state();
        List<String> unknowns = new ArrayList<>();
        if (rules.hooks() != null && !(state.listsFunctions() && state.listsKprobes())) {
            unknowns.add(state.listsFunctions() ? "the list of kprobes" : "the list of hooked functions");
        }
        if (!filter.isEmpty()) {
            return unknowns;
        }
        state.unmetHookRules().stream()
                .filter(unmet -> unmet.rule().required() && !unmet.certain())
                .forEach(unmet -> unknowns.add("whether required rule " + unmet.number() + " is met"));
        if (rules.modules() != null) {
            unknowns.addAll(unknownModules());
        }
        return unknowns;
    }

    /** The mechanisms of hooks that pass only because no rule names them. */
    List<String> unjudged() {
        return hooks().filter(hook -> rules.hooks() != null && !hook.judged())
                .map(hook -> hook.mechanism().label())
                .distinct()
                .toList();
    }

    private List<String> unknownModules() {
        List<ModuleState> modules = answer.modules();
        if (modules == null) {
            return List.of("the list of modules");
        }
        List<String> open = modules.stream()
                .filter(module -> module.unexpected() == null)
                .map(ModuleState::name)
                .toList();
        return open.isEmpty() ? List.of() : List.of("the signer or taint of " + Words.some(open, open.size()));
    }

    private Stream<Hook> hooks() {
        return answer.state().hooks().stream().filter(filter::accepts);
    }
}
