package dev.ktrail.model.hooks.mechanism;

import dev.ktrail.model.hooks.state.Site;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** The sites that are served through each trampoline. The address 0 stands for none. */
final class TrampolineUses {
    private final Map<Long, Set<Site.Key>> sites = new HashMap<>();

    void add(long trampoline, Site.Key site) {
        if (trampoline != 0) {
            sites.computeIfAbsent(trampoline, _ -> new LinkedHashSet<>()).add(site);
        }
    }

    void remove(long trampoline, Site.Key site) {
        Set<Site.Key> served = sites.get(trampoline);
        if (served != null && served.remove(site) && served.isEmpty()) {
            sites.remove(trampoline);
        }
    }

    boolean has(long trampoline) {
        return sites.containsKey(trampoline);
    }

    Stream<Site.Key> sites(long trampoline) {
        return sites.getOrDefault(trampoline, Set.of()).stream();
    }
}
