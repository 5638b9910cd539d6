package dev.ktrail.model.hooks.state;

import dev.ktrail.format.fact.HostRules;

/**
 * A rule that nothing is known to match.
 *
 * @param number its place in its list, from 1
 * @param certain false if something that could not be read may match it
 */
public record UnmetRule(int number, HostRules.Rule rule, boolean certain) {
    /** Whether a hook that must be there is not. */
    public boolean isMissing() {
        return rule.required() && certain;
    }
}
