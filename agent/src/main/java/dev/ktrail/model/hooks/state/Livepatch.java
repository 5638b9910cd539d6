package dev.ktrail.model.hooks.state;

import dev.ktrail.decode.Location;
import dev.ktrail.format.fact.HookInventory;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A livepatch, named after its module.
 *
 * @param functions those that it replaces
 * @param supersedes the older patches that it makes needless
 * @param replacedBy the enabled patch that has taken its place, if it is disabled
 */
public record Livepatch(
        String name,
        State state,
        List<Location> functions,
        @Nullable List<String> supersedes,
        @Nullable String replacedBy) {
    public Livepatch(String name, State state, List<Location> functions) {
        this(name, state, functions, null, null);
    }

    /** Whether it is disabled, and nothing has taken its place. */
    public boolean isLost() {
        return state == State.DISABLED && replacedBy == null;
    }

    List<String> superseded() {
        return Objects.requireNonNullElse(supersedes, List.of());
    }

    public static Location location(HookInventory.PatchedFunction function) {
        return new Location(function.name(), 0, function.object().equals("vmlinux") ? null : function.object());
    }

    /** Without their modules. */
    public List<String> functionNames() {
        return functions.stream().map(Location::symbol).filter(Objects::nonNull).toList();
    }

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
