package dev.ktrail.capture;

import dev.ktrail.format.BatchSink;
import dev.ktrail.worker.Role;
import dev.ktrail.worker.Worker;

final class Handoffs {
    private Handoffs() {}

    /** Delivers on this thread, until the hand-off is finished and empty. */
    static void deliver(Handoff handoff, BatchSink sink) {
        Worker worker = new Worker(Role.DISPATCH, handoff.deliveringTo(sink, () -> {}));
        worker.run();
        if (worker.failure() != null) {
            throw new AssertionError(worker.failure());
        }
    }
}
