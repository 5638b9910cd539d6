package dev.ktrail.output.report;

import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.Recent;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.model.hooks.HookObserver;
import dev.ktrail.model.hooks.state.FtraceState;
import dev.ktrail.model.hooks.state.Livepatch;
import dev.ktrail.model.hooks.state.Origin;
import org.jspecify.annotations.Nullable;

/** When ftrace and each livepatch were found in the state that they have at the end of a range. */
final class HealthTimes implements HookObserver {
    private static final int MAX_PATCHES = 256;

    private record Found(Object state, Origin origin) {}

    private final TimeRange range;
    private final Recent<String, Found> patches = new Recent<>(MAX_PATCHES);
    private @Nullable Found ftrace;
    private RunStarted run = RunStarted.unknown(0);

    HealthTimes(TimeRange range) {
        this.range = range;
    }

    /** Null if what was read of the recording does not have that change. */
    @Nullable
    Origin of(Livepatch patch) {
        return origin(patches.get(patch.name()), patch.state());
    }

    @Nullable
    Origin of(FtraceState state) {
        return origin(ftrace, state);
    }

    private static @Nullable Origin origin(@Nullable Found found, Object state) {
        return found != null && found.state.equals(state) ? found.origin : null;
    }

    @Override
    public void runStarted(RunStarted next) {
        Long startNs = next.wallNs();
        if (!next.sameBoot(run) && (startNs == null || startNs < range.untilNs())) {
            patches.clear();
            ftrace = null;
        }
        run = next;
    }

    @Override
    public void livepatch(Livepatch patch, Origin origin) {
        if (origin.at().wallNs() < range.untilNs()) {
            patches.put(patch.name(), new Found(patch.state(), origin));
        }
    }

    @Override
    public void ftrace(FtraceState state, Origin origin) {
        if (origin.at().wallNs() < range.untilNs()) {
            ftrace = new Found(state, origin);
        }
    }
}
