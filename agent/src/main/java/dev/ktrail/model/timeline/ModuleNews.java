package dev.ktrail.model.timeline;

import dev.ktrail.model.hooks.state.ModuleState;
import dev.ktrail.model.hooks.state.Origin;

/** A module's loading. It waits for the recorder to find the module's file. */
final class ModuleNews implements OpenEvent {
    private static final long WAIT_NS = 60_000_000_000L;

    private final EventQueue.Slot slot;
    private final Counters counters;
    private final Origin origin;
    private ModuleState module;
    private boolean sealed;

    ModuleNews(EventQueue.Slot slot, Counters counters, ModuleState module, Origin origin) {
        this.slot = slot;
        this.counters = counters;
        this.module = module;
        this.origin = origin;
    }

    void complete(ModuleState withFile) {
        module = withFile;
        seal();
    }

    @Override
    public long deadlineNs() {
        return origin.monoNs() + (sealed ? 0 : WAIT_NS);
    }

    /** It is sealed early if the module is unloaded. */
    @Override
    public void seal() {
        if (!sealed) {
            sealed = true;
            counters.loaded(module);
            slot.decide(TimelineEvent.of(origin, module.name(), false, new Detail.ModuleLoaded(module)));
        }
    }
}
