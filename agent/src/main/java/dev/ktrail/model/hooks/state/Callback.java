package dev.ktrail.model.hooks.state;

import dev.ktrail.decode.Location;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The code that an attachment runs. Null means unknown.
 *
 * @param owner the module that holds it, or {@code kernel}
 * @param dispatcher the kernel's function that the site calls, where that calls this one in turn
 */
public record Callback(
        @Nullable String name,
        @Nullable String owner,
        @Nullable String dispatcher) {
    public static final String KERNEL = "kernel";
    public static final String KPROBE_HANDLER = "kprobe_ftrace_handler";
    public static final Callback UNKNOWN = new Callback(null, null, null);

    public static Callback at(@Nullable Location location) {
        return location == null
                ? UNKNOWN
                : new Callback(location.symbol(), Objects.requireNonNullElse(location.module(), KERNEL), null);
    }

    public static Callback inKernel(@Nullable String name) {
        return new Callback(name, KERNEL, null);
    }

    public Callback behind(@Nullable String other) {
        return new Callback(name, owner, other);
    }

    public boolean inModule() {
        return owner != null && !owner.equals(KERNEL);
    }

    /** This one, unless the other says more. */
    Callback or(Callback other) {
        return name != null || (other.name == null && (owner != null || other.owner == null) && !equals(UNKNOWN))
                ? this
                : other;
    }
}
