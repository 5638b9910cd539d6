package dev.ktrail.model.hooks.mechanism;

import dev.ktrail.model.hooks.state.Callback;
import dev.ktrail.model.hooks.state.Description;
import dev.ktrail.model.hooks.state.Origin;
import dev.ktrail.model.hooks.state.Route;
import dev.ktrail.model.hooks.state.TrampolineCode;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** What one record says of one site. Who it was about is settled once the next reading is in. */
public sealed interface Clue {
    Origin origin();

    /**
     * Where a site leads.
     *
     * @param user what that code serves; null unless it is one user's own
     */
    record Destination(
            Route route,
            long target,
            @Nullable TrampolineCode trampoline,
            @Nullable Description user) {
        static Destination of(Route route) {
            return new Destination(route, 0, null, null);
        }
    }

    /**
     * A poke gave the site another destination.
     *
     * @param joiner if that is the common caller, whom the thread was most likely attaching
     */
    record Rerouted(
            Origin origin,
            Destination from,
            Destination to,
            @Nullable Destination joiner) implements Clue {}

    /** The trampoline of an ftrace_ops got another callback. */
    record Redirected(Origin origin, long trampoline, Callback callback) implements Clue {}

    /** A program came or went, and so a new BPF trampoline took the place of the site's. */
    record Swapped(Origin origin, long trampoline) implements Clue {}

    /** Something has gone that these attachments cannot outlive: their code, their trampoline or their module. */
    record Released(Origin origin, Predicate<Description> which) implements Clue {}

    /** A thread attached or detached something, and the record does not say which. */
    record Touched(Origin origin) implements Clue {}
}
