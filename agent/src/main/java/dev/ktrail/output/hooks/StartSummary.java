package dev.ktrail.output.hooks;

import dev.ktrail.model.hooks.state.FtraceState;
import dev.ktrail.model.hooks.state.Hook;
import dev.ktrail.model.hooks.state.HookState;
import dev.ktrail.model.hooks.state.Mechanism;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;

/** A few lines on what was hooked when the recorder started. */
public final class StartSummary {
    private StartSummary() {}

    /** The lines are not escaped. */
    public static void tell(HookState state, BiConsumer<Severity, String> log) {
        hooks(state).forEach(line -> log.accept(Severity.INFO, line));
        List<String> unexpected = state.hooks().stream()
                .filter(hook -> !hook.uncovered().isEmpty())
                .map(hook -> hook.mechanism().label() + " on " + hook.place())
                .toList();
        if (!unexpected.isEmpty()) {
            log.accept(Severity.WARNING, "UNEXPECTED at the start: " + Words.some(unexpected, unexpected.size()));
        }
        state.unexpectedModules().forEach(module -> log.accept(Severity.WARNING, RulesOutput.line(module)));
        Severity health = isHealthy(state) ? Severity.INFO : Severity.WARNING;
        HookTable.health(state).forEach(line -> log.accept(health, line));
    }

    /** Vendors' patches have functions of modules that a host never loads, and that is no fault. */
    private static boolean isHealthy(HookState state) {
        return (state.ftrace() == null || state.ftrace() == FtraceState.ENABLED)
                && state.livepatches().stream()
                        .allMatch(patch -> !patch.isLost()
                                && state.unhooked(patch).stream().allMatch(function -> function.module() != null));
    }

    private static List<String> hooks(HookState state) {
        List<String> lines = new ArrayList<>();
        if (!state.hooks().isEmpty()) {
            lines.add(Words.count(state.hooks().size(), "hook") + " at the start:");
        } else if (state.listsFunctions()) {
            lines.add("nothing is hooked at the start");
        }
        for (Mechanism mechanism : Mechanism.values()) {
            List<String> places = state.hooks().stream()
                    .filter(hook -> hook.mechanism() == mechanism)
                    .map(Hook::place)
                    .toList();
            if (!places.isEmpty()) {
                lines.add("  " + mechanism.label() + " on " + Words.some(places, places.size()));
            }
        }
        return lines;
    }
}
