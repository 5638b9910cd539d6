package dev.ktrail.model.hooks;

import dev.ktrail.format.fact.HostRules;
import dev.ktrail.model.hooks.state.AttachmentTable;
import dev.ktrail.model.hooks.state.HookChange;
import dev.ktrail.model.hooks.state.Origin;
import dev.ktrail.model.hooks.state.UnmetRule;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Tells when a required rule is no longer met, and when it is met again. It is at the model's time. */
final class RequiredHooks {
    private final Agenda agenda;

    private List<UnmetRule> missing = List.of();
    private boolean hasBaseline;

    RequiredHooks(Agenda agenda) {
        this.agenda = agenda;
    }

    void baseline(AttachmentTable table, Origin origin) {
        hasBaseline = true;
        check(table, origin, null);
    }

    /** A rule that has been dropped is not met again. */
    void keepOnly(List<HostRules.Rule> rules) {
        missing = missing.stream().filter(old -> rules.contains(old.rule())).toList();
    }

    /** @param cause null if no single change is */
    void check(AttachmentTable table, Origin origin, @Nullable HookChange cause) {
        if (!hasBaseline) {
            return;
        }
        List<UnmetRule> unmet = table.missing();
        List<UnmetRule> now = new ArrayList<>();
        for (UnmetRule old : missing) {
            if (!has(unmet, old)) {
                agenda.tell(observer -> observer.required(old, true, origin, cause));
            }
        }
        for (UnmetRule rule : unmet) {
            if (has(missing, rule)) {
                now.add(rule);
            } else if (rule.certain()) {
                now.add(rule);
                agenda.tell(observer -> observer.required(rule, false, origin, cause));
            }
        }
        missing = now;
    }

    private static boolean has(List<UnmetRule> rules, UnmetRule one) {
        return rules.stream().anyMatch(other -> other.rule().equals(one.rule()));
    }
}
