package dev.ktrail.format.fact;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The hooks that the operator expects.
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

    @Override
    public String checkpointKey() {
        return "expected_hooks";
    }
}
