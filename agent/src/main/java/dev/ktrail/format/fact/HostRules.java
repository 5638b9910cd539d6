package dev.ktrail.format.fact;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The hooks and modules that the operator expects. An empty list expects none; null withdraws earlier rules, so that
 * none is judged.
 */
public record HostRules(
        @Nullable List<Rule> hooks, @Nullable List<Rule> modules) implements KernelFact {
    public static final HostRules NONE = new HostRules(null, null);

    /**
     * Matches what meets all of its terms.
     *
     * @param required whether something must match it
     */
    public record Rule(List<Term> terms, boolean required) {
        /** None if it has no such term. */
        public List<String> globs(String key) {
            return terms.stream()
                    .filter(term -> term.key().equals(key))
                    .flatMap(term -> term.globs().stream())
                    .toList();
        }
    }

    /** Is met by a value that matches any of the globs. The key is that of the configuration file. */
    public record Term(String key, List<String> globs) {}

    /** Whether some rule turns on who signed a module, which only the module's file tells. */
    public boolean namesSigner() {
        return modules != null
                && modules.stream().anyMatch(rule -> !rule.globs("signer").isEmpty());
    }

    @Override
    public String checkpointKey() {
        return "host_rules";
    }
}
