package dev.ktrail.model.hooks;

import dev.ktrail.format.fact.HostRules;
import dev.ktrail.symbols.FunctionNames;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Finds the functions that rules name and a kernel lacks. */
public final class RuleTypos {
    /** Each takes a pass over all symbols. */
    private static final int MAX_TOLD = 20;

    private RuleTypos() {}

    /** A sentence for each; not escaped. */
    public static List<String> of(HostRules rules, Supplier<FunctionNames> kernel) {
        List<String> patterns = Stream.ofNullable(rules.hooks())
                .flatMap(List::stream)
                .flatMap(rule -> rule.globs("function").stream())
                .distinct()
                .toList();
        if (patterns.isEmpty()) {
            return List.of();
        }
        FunctionNames names = kernel.get();
        return patterns.stream()
                .flatMap(pattern -> names.complaint(pattern).stream())
                .limit(MAX_TOLD)
                .map(complaint -> "expected_hooks: " + complaint)
                .toList();
    }
}
