package dev.ktrail.model.hooks;

import dev.ktrail.decode.Moment;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Describes a run's tables in plain values. */
final class Survey {
    private record Hooked(Site site, SiteState state, boolean livepatched) {}

    private final Parts parts;
    private final Lists lists;

    Survey(Parts parts, Lists lists) {
        this.parts = parts;
        this.lists = lists;
    }

    Supplier<HookState> capture() {
        List<Hooked> hooked = parts.sites().all().stream()
                .filter(site -> !site.state.uses().isEmpty())
                .map(site -> new Hooked(site, site.state, parts.sites().isLivepatched(site)))
                .toList();
        List<Supplier<Trampoline>> trampolines =
                parts.trampolines().all().stream().map(LiveTrampoline::capture).toList();
        HookRules rules = parts.sites().rules();
        List<Livepatch> livepatches = parts.health().livepatches();
        FtraceState ftrace = parts.health().ftrace();
        Moment listedAt = lists.listedAt;
        boolean listsFunctions = lists.listsFunctions;
        boolean listsKprobes = lists.listsKprobes;
        return () -> new HookState(
                rows(hooked, rules),
                trampolines.stream().map(Supplier::get).toList(),
                livepatches,
                ftrace,
                listedAt,
                listsFunctions,
                listsKprobes);
    }

    HookCounts counts(@Nullable Long unexplainedBytes) {
        int active = 0;
        int idle = 0;
        for (LiveTrampoline trampoline : parts.trampolines().all()) {
            if (!trampoline.isBpf()) {
                active += trampoline.sites > 0 ? 1 : 0;
                idle += trampoline.sites > 0 ? 0 : 1;
            }
        }
        HookRules rules = parts.sites().rules();
        return new HookCounts(
                Collections.unmodifiableMap(parts.sites().counts()),
                lists.listsFunctions,
                active,
                idle,
                rules == null ? null : unexpected(rules),
                unexplainedBytes,
                parts.health().ftrace(),
                parts.health().livepatches());
    }

    private int unexpected(HookRules rules) {
        int count = 0;
        for (Site site : parts.sites().all()) {
            for (Use use : site.state.uses()) {
                if (use == site.state.first(use.mechanism)
                        && Boolean.TRUE.equals(Hook.of(site, site.state, use.mechanism, false, rules)
                                .unexpected())) {
                    count++;
                }
            }
        }
        return count;
    }

    private static List<Hook> rows(List<Hooked> hooked, @Nullable HookRules rules) {
        List<Hook> rows = new ArrayList<>(hooked.size());
        for (Hooked one : hooked) {
            for (Mechanism mechanism : Mechanism.values()) {
                if (one.state.has(mechanism)) {
                    rows.add(Hook.of(one.site, one.state, mechanism, one.livepatched, rules));
                }
            }
        }
        return Collections.unmodifiableList(rows);
    }
}
