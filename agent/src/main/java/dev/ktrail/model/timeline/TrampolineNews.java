package dev.ktrail.model.timeline;

import dev.ktrail.model.hooks.KernelModel;
import dev.ktrail.model.hooks.state.AttachmentTable;
import dev.ktrail.model.hooks.state.Origin;
import dev.ktrail.model.hooks.state.TrampolineCode;

/** A trampoline's creation. It waits to see whether a hook accounts for it. */
final class TrampolineNews implements OpenEvent {
    private final EventQueue.Slot slot;
    private final KernelModel model;
    private final TrampolineCode trampoline;
    private final Origin origin;
    private boolean sealed;

    TrampolineNews(EventQueue.Slot slot, KernelModel model, TrampolineCode trampoline, Origin origin) {
        this.slot = slot;
        this.model = model;
        this.trampoline = trampoline;
        this.origin = origin;
    }

    static TimelineEvent event(AttachmentTable table, TrampolineCode trampoline, boolean created, Origin origin) {
        Detail detail = new Detail.TrampolineChanged(created, table.row(trampoline, origin.monoNs()));
        return TimelineEvent.of(origin, trampoline.name(), table.servesHook(trampoline), detail);
    }

    @Override
    public long deadlineNs() {
        return origin.monoNs() + (sealed || model.table().servesHook(trampoline) ? QUIET_NS : PATIENT_NS);
    }

    /** It is sealed early if the trampoline is freed. */
    @Override
    public void seal() {
        if (!sealed) {
            sealed = true;
            slot.decide(event(model.table(), trampoline, true, origin));
        }
    }
}
