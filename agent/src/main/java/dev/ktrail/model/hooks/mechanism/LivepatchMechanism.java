package dev.ktrail.model.hooks.mechanism;

import dev.ktrail.decode.Location;
import dev.ktrail.format.fact.HookInventory;
import dev.ktrail.model.hooks.evidence.Reading;
import dev.ktrail.model.hooks.state.Callback;
import dev.ktrail.model.hooks.state.Description;
import dev.ktrail.model.hooks.state.Identity;
import dev.ktrail.model.hooks.state.Livepatch;
import dev.ktrail.model.hooks.state.Mechanism;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** Livepatches. An attachment is a patch at a function; those stacked on the first cause no poke. */
final class LivepatchMechanism {
    static final Description SOME_PATCH = Description.of(
            Mechanism.LIVEPATCH, Identity.of(Mechanism.LIVEPATCH), Callback.inKernel("klp_ftrace_handler"));

    private LivepatchMechanism() {}

    static ListedSites.Riders list(Reading reading) {
        Map<Location, Set<Description>> stacked = new HashMap<>();
        for (HookInventory.Livepatch patch :
                Objects.requireNonNullElse(reading.inventory().livepatches(), List.<HookInventory.Livepatch>of())) {
            Description named = SOME_PATCH
                    .with(SOME_PATCH.identity().with(Identity.Kind.PATCH, Identity.hash(patch.name())))
                    .named(patch.name(), 0);
            if (patch.enabled() || patch.transition()) {
                patch.functions()
                        .forEach(function -> stacked.computeIfAbsent(
                                        Livepatch.location(function), _ -> new LinkedHashSet<>())
                                .add(named));
            }
        }
        return (site, _) ->
                List.copyOf(stacked.getOrDefault(new Location(site.function(), 0, site.module()), Set.of()));
    }
}
