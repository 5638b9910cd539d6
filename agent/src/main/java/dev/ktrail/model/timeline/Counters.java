package dev.ktrail.model.timeline;

import dev.ktrail.model.hooks.evidence.PokeKind;
import dev.ktrail.model.hooks.state.Change;
import dev.ktrail.model.hooks.state.HookChange;
import dev.ktrail.model.hooks.state.HookCounts;
import dev.ktrail.model.hooks.state.Mechanism;
import dev.ktrail.model.hooks.state.ModuleState;
import java.util.Collections;
import java.util.EnumMap;
import java.util.Map;

/** How many pokes and changes there have been. */
final class Counters {
    private final long[] pokes = new long[PokeKind.values().length];
    private final long[][] changes = new long[Mechanism.values().length][Change.values().length];
    private long unexpected;
    private long unexpectedModules;

    void poked(PokeKind kind) {
        pokes[kind.ordinal()]++;
    }

    void changed(HookChange change) {
        changes[change.mechanism().ordinal()][change.change().ordinal()]++;
        unexpected += change.direction() != Change.REMOVED && change.isUnexpected() ? 1 : 0;
    }

    void loaded(ModuleState module) {
        unexpectedModules += module.isUnexpected() ? 1 : 0;
    }

    TimelineTotals summary(HookCounts state) {
        Map<Mechanism, Map<Change, Long>> byMechanism = new EnumMap<>(Mechanism.class);
        for (Mechanism mechanism : Mechanism.values()) {
            byMechanism.put(mechanism, map(Change.class, changes[mechanism.ordinal()]));
        }
        return new TimelineTotals(
                state,
                map(PokeKind.class, pokes),
                Collections.unmodifiableMap(byMechanism),
                unexpected,
                unexpectedModules);
    }

    private static <K extends Enum<K>> Map<K, Long> map(Class<K> type, long[] counts) {
        Map<K, Long> map = new EnumMap<>(type);
        for (K key : type.getEnumConstants()) {
            map.put(key, counts[key.ordinal()]);
        }
        return Collections.unmodifiableMap(map);
    }
}
