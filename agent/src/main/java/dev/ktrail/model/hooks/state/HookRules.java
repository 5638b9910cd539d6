package dev.ktrail.model.hooks.state;

import dev.ktrail.format.fact.HostRules;
import java.util.Collection;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Tells expected attachments from the rest, and keeps count of those that meet each required rule. */
public final class HookRules {
    private final List<HookRule> rules;
    private final List<Requirement> requirements;
    private final Set<Mechanism> judged =
            EnumSet.of(Mechanism.FTRACE, Mechanism.KPROBE, Mechanism.BPF, Mechanism.LIVEPATCH);

    /** How many attachments meet a rule, and how many may. */
    private final class Requirement {
        final HookRule rule;
        int met;
        int maybeMet;

        Requirement(HookRule rule) {
            this.rule = rule;
        }

        void count(SiteState state, int step) {
            for (Attachment attachment : state.attachments()) {
                if (!attachment.isOwn()) {
                    met += rule.covers(state.site(), attachment) ? step : 0;
                    maybeMet += rule.mayCover(state.site(), attachment) ? step : 0;
                }
            }
        }

        UnmetRule unmet(Sources sources) {
            boolean listed = judged.stream().filter(rule::allows).allMatch(mechanism -> switch (mechanism) {
                case KPROBE -> sources.listsKprobes();
                case TRACEPOINT, UPROBE -> sources.covers(Site.Kind.TRACEPOINT, mechanism);
                case FTRACE, BPF, LIVEPATCH -> sources.listsFunctions();
            });
            return new UnmetRule(
                    rules.indexOf(rule) + 1, rule.written(), sources.tables() || (listed && maybeMet == 0));
        }
    }

    /** Tracepoints and uprobes are judged only once a rule spells out their name, so that older rules stay quiet. */
    public HookRules(List<HostRules.Rule> written) {
        for (Mechanism mechanism : Mechanism.values()) {
            if (written.stream().anyMatch(rule -> rule.globs("mechanism").contains(mechanism.label()))) {
                judged.add(mechanism);
            }
        }
        rules = written.stream().map(HookRule::new).toList();
        requirements = rules.stream()
                .filter(rule -> rule.written().required())
                .map(Requirement::new)
                .toList();
    }

    /** Null if its mechanism is not judged. */
    @Nullable
    Boolean unexpected(Site site, Attachment attachment) {
        return judged.contains(attachment.mechanism())
                ? !attachment.isOwn() && rules.stream().noneMatch(rule -> rule.covers(site, attachment))
                : null;
    }

    /** Takes note of a site's attachments coming (1) or going (-1). */
    void count(SiteState state, int step) {
        requirements.forEach(requirement -> requirement.count(state, step));
    }

    /** The required rules that nothing meets. */
    List<UnmetRule> missing(Sources sources) {
        return unmet(requirements.stream(), sources);
    }

    /** All rules that nothing meets. */
    List<UnmetRule> idle(Collection<SiteState> sites, Sources sources) {
        return unmet(
                rules.stream().map(rule -> {
                    Requirement tally = new Requirement(rule);
                    sites.stream().takeWhile(_ -> tally.met == 0).forEach(site -> tally.count(site, 1));
                    return tally;
                }),
                sources);
    }

    private static List<UnmetRule> unmet(Stream<Requirement> tallies, Sources sources) {
        return tallies.filter(tally -> tally.met == 0)
                .map(tally -> tally.unmet(sources))
                .toList();
    }
}
