package dev.ktrail.model.hooks.state;

import dev.ktrail.format.fact.ExpectedHooks;
import dev.ktrail.symbols.Glob;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Tells expected attachments from the rest. A rule that names a part never matches where that part is unknown. */
public final class HookRules {
    private record Rule(
            @Nullable Glob function,
            @Nullable Glob mechanism,
            @Nullable Glob owner,
            @Nullable Glob exe) {}

    private final List<Rule> rules;
    private final Set<Mechanism> judged =
            EnumSet.of(Mechanism.FTRACE, Mechanism.KPROBE, Mechanism.BPF, Mechanism.LIVEPATCH);

    /** Tracepoints and uprobes are judged only once a rule spells out their name, so that older rules stay quiet. */
    public HookRules(List<ExpectedHooks.Rule> written) {
        rules = written.stream()
                .map(rule ->
                        new Rule(glob(rule.function()), glob(rule.mechanism()), glob(rule.owner()), glob(rule.exe())))
                .toList();
        for (Mechanism mechanism : Mechanism.values()) {
            if (written.stream().anyMatch(rule -> mechanism.label().equals(rule.mechanism()))) {
                judged.add(mechanism);
            }
        }
    }

    /** Null if its mechanism is not judged. */
    @Nullable
    Boolean unexpected(Site site, Attachment attachment) {
        return judged.contains(attachment.mechanism())
                ? !attachment.isOwn() && rules.stream().noneMatch(rule -> covers(rule, site, attachment))
                : null;
    }

    private static boolean covers(Rule rule, Site site, Attachment attachment) {
        Actor by = attachment.by();
        return matches(rule.function, site.function())
                && matches(rule.mechanism, attachment.mechanism().label())
                && (matches(rule.owner, attachment.owner())
                        || matches(rule.owner, attachment.patch())
                        || (isProbe(attachment) && matches(rule.owner, Callback.KERNEL)))
                && matches(rule.exe, by == null ? null : by.exe());
    }

    /** The first release gave {@code kernel} as the owner of every kprobe and fprobe, and rules say so. */
    private static boolean isProbe(Attachment attachment) {
        return attachment.mechanism() == Mechanism.KPROBE
                || (attachment.what().callback().name() != null
                        && attachment.what().callback().dispatcher() != null);
    }

    private static boolean matches(@Nullable Glob glob, @Nullable String value) {
        return glob == null || (value != null && glob.matches(value));
    }

    /** A lone star asks nothing, so it also takes what is unknown. */
    private static @Nullable Glob glob(@Nullable String pattern) {
        return pattern == null || pattern.equals("*") ? null : Glob.of(pattern);
    }
}
