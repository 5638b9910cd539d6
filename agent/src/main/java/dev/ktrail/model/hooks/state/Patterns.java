package dev.ktrail.model.hooks.state;

import dev.ktrail.symbols.Glob;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The globs of one term of a rule. A lone star asks nothing, so it also takes what is unknown. */
final class Patterns {
    /** A rule may list thousands of functions. */
    private final Set<String> literals = new HashSet<>();

    private final List<Glob> globs = new ArrayList<>();
    private final boolean anything;

    Patterns(List<String> written) {
        anything = written.isEmpty() || written.contains("*");
        for (String pattern : written) {
            Glob glob = Glob.of(pattern);
            if (glob.isLiteral()) {
                literals.add(pattern);
            } else {
                globs.add(glob);
            }
        }
    }

    boolean takesAnything() {
        return anything;
    }

    boolean match(@Nullable String value) {
        return anything
                || (value != null
                        && (literals.contains(value) || globs.stream().anyMatch(glob -> glob.matches(value))));
    }
}
