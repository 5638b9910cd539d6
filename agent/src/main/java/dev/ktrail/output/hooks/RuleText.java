package dev.ktrail.output.hooks;

import dev.ktrail.format.fact.HostRules;
import dev.ktrail.output.Escapes;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A rule as one line of YAML. */
public final class RuleText {
    private static final int MAX_SHOWN = 3;
    /** Words that YAML, and whoever reads it, takes as they are. */
    private static final Pattern PLAIN = Pattern.compile("(?!(?i)null$)[\\w/][\\w/.@+-]*");

    private RuleText() {}

    static String of(HostRules.Rule rule) {
        return of(rule, Integer.MAX_VALUE);
    }

    /** With long lists cut short. */
    public static String brief(HostRules.Rule rule) {
        return of(rule, MAX_SHOWN);
    }

    private static String of(HostRules.Rule rule, int most) {
        return Stream.concat(
                        rule.terms().stream().map(term -> term.key() + ": " + values(term.globs(), most)),
                        rule.required() ? Stream.of("required: true") : Stream.empty())
                .collect(Collectors.joining(", ", "{", "}"));
    }

    private static String values(List<String> globs, int most) {
        // YAML's escapes include JSON's.
        String list = globs.stream()
                .limit(most)
                .map(glob -> PLAIN.matcher(glob).matches() ? glob : '"' + Escapes.forJson(glob) + '"')
                .collect(Collectors.joining(", "));
        return globs.size() == 1 ? list : "[" + list + (globs.size() > most ? ", ...]" : "]");
    }
}
