package dev.ktrail.daemon.config;

import dev.ktrail.format.UsageException;
import dev.ktrail.format.fact.HostRules;
import dev.ktrail.model.hooks.state.Mechanism;
import dev.ktrail.symbols.Glob;
import dev.ktrail.symbols.Spellings;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The rules of {@code expected_hooks} and {@code expected_modules}. */
final class RuleKeys {
    static final List<String> HOOKS =
            List.of("function", "mechanism", "owner", "program", "event", "exe", "unit", "cgroup", "uid", "required");
    static final List<String> MODULES = List.of("name", "signer", "in_tree");

    private RuleKeys() {}

    static HostRules read(Section top) {
        return new HostRules(rules(top.get("expected_hooks"), HOOKS), rules(top.get("expected_modules"), MODULES));
    }

    /** With every rule commented out, nothing is expected: the alarm must not go quiet instead. */
    private static @Nullable List<HostRules.Rule> rules(Value list, List<String> keys) {
        return list.isWritten()
                ? list.items().stream().map(item -> rule(item, keys)).toList()
                : null;
    }

    private static HostRules.Rule rule(Value item, List<String> keys) {
        Section entry = item.section();
        List<String> matched =
                keys.stream().filter(key -> !key.equals("required")).toList();
        List<HostRules.Term> terms = matched.stream()
                .filter(key -> entry.get(key).isWritten())
                .map(key -> new HostRules.Term(key, globs(entry.get(key), key)))
                .toList();
        if (terms.isEmpty()) {
            throw item.error("an empty rule would match every " + (keys.equals(HOOKS) ? "hook" : "module")
                    + "; give any of " + String.join(", ", matched));
        }
        return new HostRules.Rule(
                terms, Boolean.TRUE.equals(entry.get("required").restriction(Scalars::bool)));
    }

    private static List<String> globs(Value value, String key) {
        List<String> globs = value.oneOrMany().stream()
                .map(one -> Objects.requireNonNull(one.restriction(text -> glob(key, text))))
                .toList();
        if (globs.isEmpty()) {
            throw value.error("the list is empty; give a value, or leave the key out to match anything");
        }
        return globs;
    }

    /** Takes a value as systemctl, modprobe or a shell would show it. */
    private static String glob(String key, String text) {
        return switch (key) {
            case "mechanism" -> mechanism(text);
            case "unit" -> text.matches(".*(\\.service|\\.scope|\\*)") ? text : text + ".service";
            case "cgroup" -> Spellings.cgroup(text);
            case "name", "owner" -> Spellings.module(text);
            case "in_tree" -> Boolean.toString(Scalars.bool(text));
            case "uid" -> uid(text);
            default -> text;
        };
    }

    /** A glob that matches no mechanism is as wrong as a misspelt one. */
    private static String mechanism(String text) {
        String word = text.toLowerCase(Locale.ROOT);
        boolean matches = Stream.of(Mechanism.values()).map(Mechanism::label).anyMatch(Glob.of(word)::matches);
        return matches ? word : Mechanism.parse(text).label();
    }

    private static String uid(String text) {
        if (!text.matches("[\\d*?\\[\\]!-]+")) {
            throw new UsageException("'" + text + "' is not a number; write what `id -u` prints for that user");
        }
        return text;
    }
}
