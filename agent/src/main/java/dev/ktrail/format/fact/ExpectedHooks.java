package dev.ktrail.format.fact;

import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The hooks that the operator expects, as the first release stored them.
 *
 * @param rules empty if no hook is expected; null withdraws earlier rules, so that none is judged
 */
public record ExpectedHooks(@Nullable List<Rule> rules) implements KernelFact {

    /** Matches a hook that meets all of its parts that are not null. */
    public record Rule(
            @Nullable String function,
            @Nullable String mechanism,
            @Nullable String owner,
            @Nullable String exe) {}

    public HostRules current() {
        return new HostRules(
                rules == null
                        ? null
                        : rules.stream().map(ExpectedHooks::current).toList(),
                null);
    }

    private static HostRules.Rule current(Rule rule) {
        return new HostRules.Rule(
                Stream.of(
                                term("function", rule.function),
                                term("mechanism", rule.mechanism),
                                term("owner", rule.owner),
                                term("exe", rule.exe))
                        .flatMap(Function.identity())
                        .toList(),
                false);
    }

    private static Stream<HostRules.Term> term(String key, @Nullable String glob) {
        return Stream.ofNullable(glob).map(one -> new HostRules.Term(key, List.of(one)));
    }

    @Override
    public String checkpointKey() {
        return "expected_hooks";
    }
}
