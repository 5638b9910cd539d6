package dev.ktrail.model.timeline;

import dev.ktrail.model.hooks.state.Hook;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Finds the storms among lives that are alike. */
final class Storms {
    private Storms() {}

    /**
     * Returns the members of each storm together, and every other life alone. A site that comes up again starts the next
     * action, so that two storms in a row stay two.
     */
    static <T> List<List<T>> gather(List<T> alike, Function<T, Hook.Key> site) {
        List<List<T>> groups = new ArrayList<>();
        Map<Hook.Key, T> action = new LinkedHashMap<>();
        for (T life : alike) {
            if (action.containsKey(site.apply(life))) {
                add(groups, action.values());
                action = new LinkedHashMap<>();
            }
            action.put(site.apply(life), life);
        }
        add(groups, action.values());
        return groups;
    }

    private static <T> void add(List<List<T>> groups, Collection<T> action) {
        if (action.size() > HookRun.MAX_SINGLE) {
            groups.add(List.copyOf(action));
        } else {
            action.forEach(life -> groups.add(List.of(life)));
        }
    }
}
