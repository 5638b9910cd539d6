package dev.ktrail.model.hooks;

import dev.ktrail.decode.Location;
import dev.ktrail.format.fact.HookInventory;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The state of ftrace and of each livepatch, as last listed. */
final class Health {
    /** A patch that has gone is remembered, so that its absence can raise an alert. */
    private static final int MAX_PATCHES = 64;

    private final HookObserver observer;
    private final Modules modules;
    private final LinkedHashMap<String, Livepatch> patches = new LinkedHashMap<>();
    /** The patches whose sysfs file {@code enabled} last read 1. */
    private Set<String> flagged = Set.of();

    private @Nullable FtraceState ftrace;

    Health(HookObserver observer, Modules modules) {
        this.observer = observer;
        this.modules = modules;
    }

    @Nullable
    FtraceState ftrace() {
        return ftrace;
    }

    List<Livepatch> livepatches() {
        return List.copyOf(patches.values());
    }

    void listed(HookInventory lists, Origin origin) {
        FtraceState state = ftraceState(lists);
        if (state != null && state != ftrace && origin.evidence() != Evidence.BASELINE) {
            observer.ftrace(state, origin);
        }
        ftrace = state == null ? ftrace : state;
        List<HookInventory.Livepatch> listed = lists.livepatches();
        if (listed != null) {
            livepatchesListed(listed, origin);
        }
    }

    private void livepatchesListed(List<HookInventory.Livepatch> listed, Origin origin) {
        Set<String> names = new HashSet<>();
        listed.forEach(patch -> names.add(patch.name()));
        for (Livepatch known : livepatches()) {
            if (!names.contains(known.name())) {
                update(new Livepatch(known.name(), Livepatch.State.DISABLED, known.functions()), origin);
            }
        }
        for (HookInventory.Livepatch patch : listed) {
            List<Location> functions =
                    patch.functions().stream().map(Health::location).toList();
            Livepatch.State state = direction(patch, origin);
            update(
                    new Livepatch(patch.name(), state, functions),
                    state.enabled() ? origin.probablyBy(modules.loading(patch.name())) : origin);
        }
        flagged = listed.stream()
                .filter(HookInventory.Livepatch::enabled)
                .map(HookInventory.Livepatch::name)
                .collect(Collectors.toSet());
        for (Livepatch known : livepatches()) {
            if (patches.size() > MAX_PATCHES && known.state() == Livepatch.State.DISABLED) {
                patches.remove(known.name());
            }
        }
    }

    /** The kernel writes {@code enabled} only once a transition is under way, so at first it names the old state. */
    private Livepatch.State direction(HookInventory.Livepatch patch, Origin origin) {
        boolean flipped = patch.enabled() != flagged.contains(patch.name());
        if (!patch.transition() || flipped || origin.evidence() == Evidence.BASELINE) {
            return state(patch);
        }
        Livepatch before = patches.get(patch.name());
        return switch (before == null ? Livepatch.State.DISABLED : before.state()) {
            case DISABLED, ENABLING -> Livepatch.State.ENABLING;
            case ENABLED, DISABLING -> Livepatch.State.DISABLING;
        };
    }

    private void update(Livepatch patch, Origin origin) {
        Livepatch before = patches.put(patch.name(), patch);
        Livepatch.State was = before == null ? Livepatch.State.DISABLED : before.state();
        if (was != patch.state() && origin.evidence() != Evidence.BASELINE) {
            observer.livepatch(patch, origin);
        }
    }

    /** The names of the patches that hook each function, by its name and module. */
    static Map<Location, List<String>> patchesByFunction(List<HookInventory.Livepatch> listed) {
        Map<Location, List<String>> names = new LinkedHashMap<>();
        for (HookInventory.Livepatch patch : listed) {
            for (HookInventory.PatchedFunction function : patch.functions()) {
                List<String> stacked = names.computeIfAbsent(location(function), _ -> new ArrayList<>());
                if (state(patch) != Livepatch.State.DISABLED && !stacked.contains(patch.name())) {
                    stacked.add(patch.name());
                }
            }
        }
        return names;
    }

    private static Location location(HookInventory.PatchedFunction function) {
        return new Location(function.name(), 0, function.object().equals("vmlinux") ? null : function.object());
    }

    private static Livepatch.State state(HookInventory.Livepatch patch) {
        if (patch.transition()) {
            return patch.enabled() ? Livepatch.State.ENABLING : Livepatch.State.DISABLING;
        }
        return patch.enabled() ? Livepatch.State.ENABLED : Livepatch.State.DISABLED;
    }

    private static @Nullable FtraceState ftraceState(HookInventory lists) {
        if (Boolean.TRUE.equals(lists.ftraceFailed())) {
            return FtraceState.FAILED;
        }
        Boolean enabled = lists.ftraceEnabled();
        return enabled == null ? null : enabled ? FtraceState.ENABLED : FtraceState.DISABLED;
    }
}
