package dev.ktrail.output.hooks;

import dev.ktrail.model.hooks.state.Actor;
import dev.ktrail.model.hooks.state.Attachment;
import dev.ktrail.model.hooks.state.Hook;
import dev.ktrail.output.Escapes;
import dev.ktrail.output.Out;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Prints hooks as the {@code expected_hooks} of a configuration file. */
public final class RulesOutput {
    private record Rule(
            @Nullable String function,
            String mechanism,
            @Nullable String owner) {}

    private RulesOutput() {}

    /** The executable is only a comment: a hook that is older than the recorder has none, and would not match. */
    public static void print(Out out, List<Hook> hooks) {
        Map<Rule, @Nullable String> rules = new LinkedHashMap<>();
        for (Hook hook : hooks) {
            for (Attachment user : hook.attachments()) {
                Actor by = user.origin().by();
                if (by == null || !by.own()) {
                    String owner = user.patch() != null ? user.patch() : user.owner();
                    rules.putIfAbsent(
                            new Rule(hook.function(), hook.mechanism().label(), owner), by == null ? null : by.exe());
                }
            }
        }
        out.line(rules.isEmpty() ? "expected_hooks: []" : "expected_hooks:");
        rules.forEach((rule, exe) -> {
            out.line("  - function: " + (rule.function == null ? "\"*\"" : literal(rule.function)));
            out.line("    mechanism: " + rule.mechanism);
            if (rule.owner != null) {
                out.line("    owner: " + literal(rule.owner));
            }
            if (exe != null) {
                out.line("    # exe: " + literal(exe));
            }
        });
    }

    /** A glob for exactly this name, as a YAML string, whose escapes include JSON's. */
    private static String literal(String name) {
        return '"' + Escapes.forJson(name.replaceAll("[*?\\[]", "[$0]")) + '"';
    }
}
