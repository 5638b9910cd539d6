package dev.ktrail.output.metrics;

import dev.ktrail.model.hooks.state.FtraceState;
import dev.ktrail.model.hooks.state.HookCounts;
import dev.ktrail.model.hooks.state.Livepatch;
import dev.ktrail.model.timeline.TimelineTotals;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The metrics of the live timeline. All are absent until it has its baseline. */
public final class HookReadings implements Readings.Source {
    private static final Metric POKES =
            Metric.of("ktrail_text_pokes_total", "Patches to kernel text, by what they did.", "kind");
    private static final Metric CHANGES =
            Metric.of("ktrail_hook_changes_total", "Hooks added, changed and removed.", "mechanism", "change");
    private static final Metric HOOKS =
            Metric.of("ktrail_hooks", "Hooked sites, once for each mechanism.", "mechanism");
    private static final Metric TRAMPOLINES =
            Metric.of("ktrail_ftrace_trampolines", "ftrace trampolines; no call site leads to an idle one.", "state");
    private static final Metric UNEXPECTED =
            Metric.of("ktrail_unexpected_hooks", "Hooks that no rule of expected_hooks matches.");
    private static final Metric UNEXPECTED_ADDED =
            Metric.of("ktrail_unexpected_hooks_added_total", "Unexpected hooks made, however briefly they lasted.");
    private static final Metric UNEXPLAINED =
            Metric.of("ktrail_unexplained_text_bytes", "Bytes of kernel text that changed with no known cause.");
    private static final Metric FTRACE_ENABLED =
            Metric.of("ktrail_ftrace_enabled", "0 if kernel.ftrace_enabled is 0, or ftrace has failed.");
    private static final Metric PATCH_ENABLED =
            Metric.of("ktrail_livepatch_enabled", "1 while a livepatch is enabled, 0 once it is not.", "patch");
    private static final Metric PATCH_IN_TRANSITION = Metric.of(
            "ktrail_livepatch_in_transition", "1 while some tasks run patched code and some do not.", "patch");

    private final Supplier<@Nullable TimelineTotals> latest;

    public HookReadings(Supplier<@Nullable TimelineTotals> latest) {
        this.latest = latest;
    }

    @Override
    public void read(Readings readings) {
        TimelineTotals summary = latest.get();
        if (summary == null) {
            return;
        }
        summary.pokes().forEach((kind, count) -> readings.put(POKES, count, kind.label()));
        summary.changes()
                .forEach((mechanism, changes) -> changes.forEach(
                        (change, count) -> readings.put(CHANGES, count, mechanism.label(), change.label())));

        HookCounts state = summary.state();
        if (state.complete()) {
            state.hooks().forEach((mechanism, count) -> readings.put(HOOKS, count, mechanism.label()));
            readings.put(TRAMPOLINES, state.activeTrampolines(), "active");
            readings.put(TRAMPOLINES, state.idleTrampolines(), "idle");
        }
        Integer unexpected = state.unexpectedHooks();
        if (unexpected != null) {
            // Without the kernel's list, "none" is not known, but a hook that was seen still deserves its alarm.
            readings.put(UNEXPECTED, state.complete() || unexpected > 0 ? unexpected : null);
            readings.put(UNEXPECTED_ADDED, summary.unexpectedAttachments());
        }
        readings.put(UNEXPLAINED, state.unexplainedBytes());
        if (state.ftrace() != null) {
            readings.flag(FTRACE_ENABLED, state.ftrace() == FtraceState.ENABLED);
        }
        for (Livepatch patch : state.livepatches()) {
            readings.flag(PATCH_ENABLED, patch.state().enabled(), patch.name());
            readings.flag(PATCH_IN_TRANSITION, patch.state().inTransition(), patch.name());
        }
    }
}
