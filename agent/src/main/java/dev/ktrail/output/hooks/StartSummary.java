package dev.ktrail.output.hooks;

import dev.ktrail.model.hooks.state.Hook;
import dev.ktrail.model.hooks.state.HookState;
import dev.ktrail.model.hooks.state.Mechanism;
import java.util.ArrayList;
import java.util.List;

/** A few lines on what was hooked when the recorder started. */
public final class StartSummary {
    private StartSummary() {}

    /** Not escaped. */
    public static List<String> lines(HookState state) {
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
        lines.addAll(HookTable.health(state));
        return lines;
    }
}
