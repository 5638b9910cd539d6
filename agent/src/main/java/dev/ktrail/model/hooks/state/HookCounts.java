package dev.ktrail.model.hooks.state;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The present state in numbers. Null means unknown.
 *
 * @param hooks has tracepoints and uprobes only where the kernel's tables are readable
 * @param complete whether the kernel's list of hooked functions is readable, so that older hooks are counted too
 * @param activeTrampolines ftrace trampolines that some call site points at
 * @param unexpectedHooks null unless there are rules
 * @param missingHooks the required rules that nothing meets; null unless there are rules
 * @param unexpectedModules null unless there are rules for modules
 * @param livepatches at most 64; one that was disabled stays
 */
public record HookCounts(
        Map<Mechanism, Integer> hooks,
        boolean complete,
        int activeTrampolines,
        int idleTrampolines,
        @Nullable Integer unexpectedHooks,
        @Nullable Integer missingHooks,
        @Nullable Integer unexpectedModules,
        @Nullable Long unexplainedBytes,
        @Nullable Integer hiddenModules,
        @Nullable FtraceState ftrace,
        List<Livepatch> livepatches) {
    public static final HookCounts UNKNOWN =
            new HookCounts(Map.of(), false, 0, 0, null, null, null, null, null, null, List.of());

    /** Less the counts that pokes keep current, since some were lost. */
    public HookCounts afterGap() {
        return new HookCounts(
                Map.of(), false, 0, 0, null, null, null, unexplainedBytes, hiddenModules, ftrace, livepatches);
    }
}
