package dev.ktrail.output.metrics;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.model.hooks.evidence.PokeKind;
import dev.ktrail.model.hooks.state.Change;
import dev.ktrail.model.hooks.state.FtraceState;
import dev.ktrail.model.hooks.state.HookCounts;
import dev.ktrail.model.hooks.state.Livepatch;
import dev.ktrail.model.hooks.state.Mechanism;
import dev.ktrail.model.timeline.TimelineTotals;
import dev.ktrail.testing.Scrape;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class HookReadingsTest {
    private static final Map<Mechanism, Integer> HOOKS = Map.of(Mechanism.KPROBE, 2);

    @Test
    void showsAllThatIsKnown() {
        List<Livepatch> patches = List.of(
                new Livepatch("new", Livepatch.State.ENABLING, List.of()),
                new Livepatch("old", Livepatch.State.DISABLED, List.of()));
        assertThat(series(new HookCounts(HOOKS, true, 3, 4, 0, 2, 6, 5L, 1, FtraceState.FAILED, patches)))
                .containsEntry("ktrail_hooks{mechanism=\"kprobe\"}", 2.0)
                .containsEntry("ktrail_ftrace_trampolines{state=\"active\"}", 3.0)
                .containsEntry("ktrail_ftrace_trampolines{state=\"idle\"}", 4.0)
                .containsEntry("ktrail_unexpected_hooks", 0.0)
                .containsEntry("ktrail_unexplained_text_bytes", 5.0)
                .containsEntry("ktrail_hidden_modules", 1.0)
                .containsEntry("ktrail_missing_hooks", 2.0)
                .containsEntry("ktrail_unexpected_modules", 6.0)
                .containsEntry("ktrail_unexpected_modules_loaded_total", 9.0)
                .containsEntry("ktrail_text_pokes_total{kind=\"jump_label\"}", 6.0)
                .containsEntry("ktrail_hook_changes_total{change=\"added\",mechanism=\"bpf\"}", 7.0)
                .containsEntry("ktrail_unexpected_hooks_added_total", 8.0)
                .containsEntry("ktrail_ftrace_enabled", 0.0)
                .containsEntry("ktrail_livepatch_enabled{patch=\"new\"}", 1.0)
                .containsEntry("ktrail_livepatch_in_transition{patch=\"new\"}", 1.0)
                .containsEntry("ktrail_livepatch_enabled{patch=\"old\"}", 0.0);
    }

    @Test
    void withoutTheKernelsListOnlyAnAlarmIsKnown() {
        assertThat(series(new HookCounts(HOOKS, false, 3, 4, 0, null, null, null, null, null, List.of()))
                        .keySet())
                .noneMatch(name ->
                        name.matches("ktrail_(hooks|ftrace|unexplained|hidden|missing).*|ktrail_unexpected_hooks"));
        assertThat(series(new HookCounts(HOOKS, false, 3, 4, 1, null, null, null, null, null, List.of())))
                .containsEntry("ktrail_unexpected_hooks", 1.0);
    }

    private static Map<String, Double> series(HookCounts state) {
        TimelineTotals summary = new TimelineTotals(
                state, Map.of(PokeKind.JUMP_LABEL, 6L), Map.of(Mechanism.BPF, Map.of(Change.ADDED, 7L)), 8, 9);
        Metrics metrics = new Metrics("1");
        metrics.add(new HookReadings(() -> summary));
        return new Scrape(200, metrics.scrape()).series();
    }
}
