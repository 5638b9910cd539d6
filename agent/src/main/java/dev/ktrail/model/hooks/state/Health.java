package dev.ktrail.model.hooks.state;

import dev.ktrail.decode.Location;
import dev.ktrail.format.fact.HookInventory;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The state of ftrace, kprobes and each livepatch, as last listed. Null means unknown.
 *
 * @param flagged the patches whose sysfs file {@code enabled} last read 1
 * @param listsPatches whether the livepatches have ever been readable
 */
public record Health(
        @Nullable FtraceState ftrace,
        @Nullable Boolean kprobesEnabled,
        List<Livepatch> livepatches,
        List<String> flagged,
        boolean listsPatches) {
    public static final Health UNKNOWN = new Health(null, null, List.of(), List.of(), false);

    /** A patch that has gone is remembered, so that its absence can raise an alert. */
    private static final int MAX_PATCHES = 64;

    /** What a reading could not read stays as it was. */
    public Health after(HookInventory reading) {
        FtraceState state = ftraceState(reading);
        List<HookInventory.Livepatch> listed = reading.livepatches();
        return new Health(
                state != null ? state : ftrace,
                reading.kprobesEnabled() != null ? reading.kprobesEnabled() : kprobesEnabled,
                listed == null ? livepatches : patches(listed),
                listed == null
                        ? flagged
                        : listed.stream()
                                .filter(HookInventory.Livepatch::enabled)
                                .map(HookInventory.Livepatch::name)
                                .toList(),
                listsPatches || listed != null);
    }

    /** The patches that are in another state than they were. */
    public List<Livepatch> patchesChangedSince(Health before) {
        return before.listsPatches
                ? livepatches.stream()
                        .filter(patch -> patch.state() != before.stateOf(patch.name()))
                        .toList()
                : List.of();
    }

    /** Whether one switch has since taken all of ftrace's hooks, or all kprobes, away or put them back. */
    public boolean switchedSince(Health before) {
        return (before.ftrace != null && before.ftrace != ftrace)
                || (before.kprobesEnabled != null && !before.kprobesEnabled.equals(kprobesEnabled));
    }

    private List<Livepatch> patches(List<HookInventory.Livepatch> listed) {
        Map<String, Livepatch> patches = new LinkedHashMap<>();
        livepatches.forEach(known -> patches.put(
                known.name(),
                new Livepatch(known.name(), Livepatch.State.DISABLED, known.functions(), known.supersedes(), null)));
        for (HookInventory.Livepatch patch : listed) {
            List<Location> functions =
                    patch.functions().stream().map(Livepatch::location).toList();
            patches.put(
                    patch.name(),
                    new Livepatch(patch.name(), direction(patch), functions, supersedes(patch, functions), null));
        }
        for (Livepatch known : List.copyOf(patches.values())) {
            if (patches.size() > MAX_PATCHES
                    && stateOf(known.name()) == Livepatch.State.DISABLED
                    && known.state() == Livepatch.State.DISABLED) {
                patches.remove(known.name());
            }
        }
        return patches.values().stream()
                .map(patch -> withSuccessor(patch, patches.values()))
                .toList();
    }

    /**
     * A patch supersedes those that were there before it, and their predecessors, if it has all their functions or says
     * that it replaces. While it is replacing them, the kernel lists the functions that it only reverts, too.
     */
    private @Nullable List<String> supersedes(HookInventory.Livepatch patch, List<Location> functions) {
        Predicate<Livepatch> itself = known -> known.name().equals(patch.name());
        Stream<String> names = stateOf(patch.name()) != Livepatch.State.DISABLED
                ? livepatches.stream()
                        .filter(itself)
                        .flatMap(known -> known.superseded().stream())
                        // One that has come back since is the newer.
                        .filter(older -> livepatches.stream()
                                .noneMatch(back -> back.name().equals(older)
                                        && back.state().enabled()
                                        && back.superseded().contains(patch.name())))
                : livepatches.stream()
                        .filter(older -> older.state() != Livepatch.State.DISABLED)
                        .filter(older ->
                                Boolean.TRUE.equals(patch.replace()) || functions.containsAll(older.functions()))
                        .flatMap(older -> Stream.concat(Stream.of(older.name()), older.superseded().stream()));
        List<String> distinct = names.distinct().limit(MAX_PATCHES).toList();
        return distinct.isEmpty() ? null : distinct;
    }

    private static Livepatch withSuccessor(Livepatch patch, Collection<Livepatch> all) {
        return all.stream()
                .filter(newer -> patch.state() == Livepatch.State.DISABLED
                        && newer.state().enabled())
                .filter(newer -> newer.superseded().contains(patch.name()))
                .findFirst()
                .map(newer ->
                        new Livepatch(patch.name(), patch.state(), patch.functions(), patch.supersedes(), newer.name()))
                .orElse(patch);
    }

    /** The kernel writes {@code enabled} only once a transition is under way, so at first it names the old state. */
    private Livepatch.State direction(HookInventory.Livepatch patch) {
        if (!patch.transition()) {
            return patch.enabled() ? Livepatch.State.ENABLED : Livepatch.State.DISABLED;
        }
        if (!listsPatches || patch.enabled() != flagged.contains(patch.name())) {
            return patch.enabled() ? Livepatch.State.ENABLING : Livepatch.State.DISABLING;
        }
        return switch (stateOf(patch.name())) {
            case DISABLED, ENABLING -> Livepatch.State.ENABLING;
            case ENABLED, DISABLING -> Livepatch.State.DISABLING;
        };
    }

    private Livepatch.State stateOf(String name) {
        return livepatches.stream()
                .filter(patch -> patch.name().equals(name))
                .map(Livepatch::state)
                .findFirst()
                .orElse(Livepatch.State.DISABLED);
    }

    private static @Nullable FtraceState ftraceState(HookInventory reading) {
        if (Boolean.TRUE.equals(reading.ftraceFailed())) {
            return FtraceState.FAILED;
        }
        Boolean enabled = reading.ftraceEnabled();
        return enabled == null ? null : enabled ? FtraceState.ENABLED : FtraceState.DISABLED;
    }
}
