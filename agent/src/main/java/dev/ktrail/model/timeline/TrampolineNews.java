package dev.ktrail.model.timeline;

import dev.ktrail.model.hooks.HookChange;
import dev.ktrail.model.hooks.LiveTrampoline;
import dev.ktrail.model.hooks.Origin;

/** A trampoline's creation or release. It waits to see whether a hook accounts for it, and for its callback's name. */
record TrampolineNews(Slots.Slot slot, LiveTrampoline trampoline, boolean created, Origin origin, long heardNs)
        implements Open {

    @Override
    public long deadlineNs() {
        return heardNs + (created && !trampoline.explained() ? HookChange.SETTLE_NS : QUIET_NS);
    }

    @Override
    public void seal() {
        Detail.TrampolineChanged detail = new Detail.TrampolineChanged(created, trampoline.row());
        slot.decide(TimelineEvent.of(origin, detail.trampoline().name(), trampoline.servedHook(), detail));
    }
}
