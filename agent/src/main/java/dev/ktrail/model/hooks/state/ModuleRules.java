package dev.ktrail.model.hooks.state;

import dev.ktrail.format.fact.HostRules;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Tells expected modules from the rest. */
public final class ModuleRules {
    private record Rule(HostRules.Rule written, Patterns name, Patterns signer, Patterns inTree) {
        /** Null if that turns on what was not looked at. */
        @Nullable
        Boolean covers(ModuleState module) {
            Boolean ownTree = module.inTree();
            boolean treeFits = inTree.match(Objects.toString(ownTree, null));
            // Unlike elsewhere, a star asks for something: that there is a signer.
            boolean signerFits =
                    written.globs("signer").isEmpty() || (module.signer() != null && signer.match(module.signer()));
            boolean signerKnown = module.sought()
                    || Objects.requireNonNullElse(module.taint(), "").contains("E");
            if (!name.match(module.name()) || (!treeFits && ownTree != null) || (!signerFits && signerKnown)) {
                return false;
            }
            return (treeFits && signerFits) ? true : null;
        }
    }

    private final List<Rule> rules;

    public ModuleRules(List<HostRules.Rule> written) {
        rules = written.stream()
                .map(rule -> new Rule(
                        rule,
                        new Patterns(rule.globs("name")),
                        new Patterns(rule.globs("signer")),
                        new Patterns(rule.globs("in_tree"))))
                .toList();
    }

    public ModuleState judge(ModuleState module) {
        Boolean unexpected = true;
        for (Rule rule : rules) {
            Boolean covers = rule.covers(module);
            if (covers == null) {
                unexpected = null;
            } else if (covers) {
                return module.judged(false);
            }
        }
        return module.judged(unexpected);
    }

    /** The rules that none of these is known to match. */
    public List<UnmetRule> idle(List<ModuleState> modules) {
        return rules.stream()
                .filter(rule -> modules.stream().noneMatch(module -> Boolean.TRUE.equals(rule.covers(module))))
                .map(rule -> new UnmetRule(
                        rules.indexOf(rule) + 1,
                        rule.written,
                        modules.stream().allMatch(module -> rule.covers(module) != null)))
                .toList();
    }
}
