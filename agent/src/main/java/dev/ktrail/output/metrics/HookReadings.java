package dev.ktrail.output.metrics;

import dev.ktrail.model.hooks.state.FtraceState;
import dev.ktrail.model.hooks.state.HookCounts;
import dev.ktrail.model.timeline.TimelineTotals;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The metrics of the live timeline. All are absent until it has its baseline. */
public final class HookReadings implements Metrics.Binder {
    private final Supplier<@Nullable TimelineTotals> latest;

    public HookReadings(Supplier<@Nullable TimelineTotals> latest) {
        this.latest = latest;
    }

    @Override
    public void bindTo(Metrics metrics) {
        Meters<TimelineTotals> timeline = metrics.of(latest);
        timeline.counters(
                "ktrail_text_pokes_total",
                "Patches to kernel text, by what they did.",
                List.of("kind"),
                (summary, rows) -> summary.pokes().forEach((kind, count) -> rows.put(count, kind.label())));
        timeline.counters(
                "ktrail_hook_changes_total",
                "Hooks added, changed and removed.",
                List.of("mechanism", "change"),
                HookReadings::changes);
        timeline.when(summary -> summary.state().unexpectedHooks() != null)
                .counter(
                        "ktrail_unexpected_hooks_added_total",
                        "Unexpected hooks made, however briefly they lasted.",
                        TimelineTotals::unexpectedAttachments);
        timeline.when(summary -> summary.state().unexpectedModules() != null || summary.unexpectedModules() > 0)
                .counter(
                        "ktrail_unexpected_modules_loaded_total",
                        "Unexpected modules loaded, however briefly they stayed.",
                        TimelineTotals::unexpectedModules);
        bindState(timeline.map(TimelineTotals::state));
    }

    private static void bindState(Meters<HookCounts> kernel) {
        Meters<HookCounts> listed = kernel.when(HookCounts::complete);
        listed.gauges(
                "ktrail_hooks",
                "Hooked sites, once for each mechanism.",
                List.of("mechanism"),
                (state, rows) -> state.hooks().forEach((mechanism, count) -> rows.put(count, mechanism.label())));
        listed.gauges(
                "ktrail_ftrace_trampolines",
                "ftrace trampolines; no call site leads to an idle one.",
                List.of("state"),
                (state, rows) -> {
                    rows.put(state.activeTrampolines(), "active");
                    rows.put(state.idleTrampolines(), "idle");
                });
        kernel.gauge(
                "ktrail_unexpected_hooks", "Hooks that no rule of expected_hooks matches.", HookReadings::unexpected);
        kernel.gauge(
                "ktrail_missing_hooks",
                "Required rules of expected_hooks that nothing matches.",
                HookCounts::missingHooks);
        kernel.gauge(
                "ktrail_unexpected_modules",
                "Modules that no rule of expected_modules matches.",
                HookCounts::unexpectedModules);
        kernel.gauge(
                "ktrail_unexplained_text_bytes",
                "Bytes of kernel code and read-only data that are wrong for no known cause.",
                HookCounts::unexplainedBytes);
        kernel.gauge(
                "ktrail_hidden_modules",
                "Modules that are in the kernel, but not on its list.",
                HookCounts::hiddenModules);
        kernel.when(state -> state.ftrace() != null)
                .flag(
                        "ktrail_ftrace_enabled",
                        "0 if kernel.ftrace_enabled is 0, or ftrace has failed.",
                        state -> state.ftrace() == FtraceState.ENABLED);
        kernel.gauges(
                "ktrail_livepatch_enabled",
                "1 while a livepatch is enabled, 0 once it is not.",
                List.of("patch"),
                (state, rows) -> state.livepatches()
                        .forEach(patch -> rows.flag(patch.state().enabled(), patch.name())));
        kernel.gauges(
                "ktrail_livepatch_replaced",
                "1 while a newer patch has taken a livepatch's place.",
                List.of("patch"),
                (state, rows) ->
                        state.livepatches().forEach(patch -> rows.flag(patch.replacedBy() != null, patch.name())));
        kernel.gauges(
                "ktrail_livepatch_in_transition",
                "1 while some tasks run patched code and some do not.",
                List.of("patch"),
                (state, rows) -> state.livepatches()
                        .forEach(patch -> rows.flag(patch.state().inTransition(), patch.name())));
    }

    private static void changes(TimelineTotals summary, Rows rows) {
        summary.changes()
                .forEach((mechanism, changes) ->
                        changes.forEach((change, count) -> rows.put(count, mechanism.label(), change.label())));
    }

    /** Without the kernel's list, "none" is not known, but a hook that was seen still deserves its alarm. */
    private static @Nullable Integer unexpected(HookCounts state) {
        Integer count = state.unexpectedHooks();
        return count != null && (state.complete() || count > 0) ? count : null;
    }
}
