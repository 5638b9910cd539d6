package dev.ktrail.model.hooks;

import java.util.List;
import java.util.Locale;

/**
 * A livepatch, named after its module.
 *
 * @param functions those that it replaces, as {@code name} or {@code name [module]}
 */
public record Livepatch(String name, State state, List<String> functions) {

    /** In a transition, some tasks run the old code and some the new. */
    public enum State {
        ENABLING,
        ENABLED,
        DISABLING,
        DISABLED;

        public String label() {
            return name().toLowerCase(Locale.ROOT);
        }

        public boolean inTransition() {
            return this == ENABLING || this == DISABLING;
        }

        /** As the sysfs file of that name says. */
        public boolean enabled() {
            return this == ENABLING || this == ENABLED;
        }
    }
}
