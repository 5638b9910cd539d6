package dev.ktrail.model.hooks.evidence;

import dev.ktrail.decode.Location;
import dev.ktrail.model.hooks.state.Origin;
import dev.ktrail.model.hooks.state.Route;
import dev.ktrail.model.hooks.state.Site;
import dev.ktrail.model.hooks.state.TrampolineCode;
import org.jspecify.annotations.Nullable;

/**
 * A classified poke.
 *
 * @param site where it attaches or detaches something; null for all other pokes
 */
public record Poke(
        Origin origin,
        PokeKind kind,
        long address,
        @Nullable Location location,
        byte[] oldBytes,
        byte[] newBytes,
        Side before,
        Side after,
        Site.@Nullable Kind site) {
    private static final String TRACEPOINT_CALL = "__SCT__tp_func_";

    /**
     * The code before or after a poke.
     *
     * @param target what it branches to; 0 if it does not
     * @param route what it means at a hook's site
     */
    public record Side(
            Instructions.Shape shape,
            long target,
            @Nullable Location location,
            @Nullable TrampolineCode trampoline,
            Route route) {}

    /** Whether a nop became a branch. */
    public boolean enables() {
        return before.shape == Instructions.Shape.NOP && after.shape != Instructions.Shape.NOP;
    }

    public boolean disables() {
        return before.shape != Instructions.Shape.NOP && after.shape == Instructions.Shape.NOP;
    }

    /** The tracepoint whose static call this redirects, as its first and second probes do when they come or go. */
    public @Nullable String tracepoint() {
        String symbol = location == null ? null : location.symbol();
        return symbol != null && symbol.startsWith(TRACEPOINT_CALL) ? symbol.substring(TRACEPOINT_CALL.length()) : null;
    }

    Poke as(PokeKind other) {
        return new Poke(origin, other, address, location, oldBytes, newBytes, before, after, site);
    }

    public Poke from(Origin other) {
        return new Poke(other, kind, address, location, oldBytes, newBytes, before, after, site);
    }
}
