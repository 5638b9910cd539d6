package dev.ktrail.model.hooks;

import dev.ktrail.format.fact.ExpectedHooks;
import dev.ktrail.symbols.Glob;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Tells expected attachments from the rest. A rule that names a part never matches where that part is unknown. */
final class HookRules {
    private record Rule(
            @Nullable Glob function,
            @Nullable Glob mechanism,
            @Nullable Glob owner,
            @Nullable Glob exe) {}

    private final List<Rule> rules;

    HookRules(List<ExpectedHooks.Rule> written) {
        rules = written.stream()
                .map(rule ->
                        new Rule(glob(rule.function()), glob(rule.mechanism()), glob(rule.owner()), glob(rule.exe())))
                .toList();
    }

    boolean expects(@Nullable String function, Mechanism mechanism, Hook.User user) {
        Actor by = user.origin().by();
        if (by != null && by.own()) {
            return true;
        }
        for (Rule rule : rules) {
            if (matches(rule.function, function)
                    && matches(rule.mechanism, mechanism.label())
                    && (matches(rule.owner, user.owner()) || matches(rule.owner, user.patch()))
                    && matches(rule.exe, by == null ? null : by.exe())) {
                return true;
            }
        }
        return false;
    }

    private static boolean matches(@Nullable Glob glob, @Nullable String value) {
        return glob == null || (value != null && glob.matches(value));
    }

    /** A lone star asks nothing, so it also takes what is unknown. */
    private static @Nullable Glob glob(@Nullable String pattern) {
        return pattern == null || pattern.equals("*") ? null : Glob.of(pattern);
    }
}
