package dev.ktrail.output.report;

import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.model.hooks.HookObserver;
import dev.ktrail.model.hooks.state.Origin;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** The modules that were hidden at any time in a report's range, including those that hid before it. */
final class HiddenNames implements HookObserver {
    private static final int MAX_NAMES = 100;

    private final TimeRange range;
    private final Set<String> names = new TreeSet<>();
    private boolean replaying;

    HiddenNames(TimeRange range) {
        this.range = range;
    }

    /** In order. */
    List<String> all() {
        return List.copyOf(names);
    }

    @Override
    public void runStarted(RunStarted run) {
        Long startNs = run.wallNs();
        if (startNs != null && startNs <= range.sinceNs()) {
            names.clear();
        }
    }

    @Override
    public void reach(long monoNs, boolean replayed) {
        replaying = replayed;
    }

    @Override
    public void moduleHidden(String name, boolean hidden, Origin origin) {
        long wallNs = origin.at().wallNs();
        if (hidden && wallNs < range.untilNs() && names.size() < MAX_NAMES) {
            names.add(name);
        } else if (!hidden && (replaying || wallNs < range.sinceNs())) {
            names.remove(name);
        }
    }
}
