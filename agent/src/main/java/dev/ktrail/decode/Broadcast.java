package dev.ktrail.decode;

import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.format.perf.PerfRecord;

/** Several listeners as one. */
final class Broadcast implements Listener {
    private final Listener[] listeners;

    Broadcast(Listener[] listeners) {
        this.listeners = listeners;
    }

    @Override
    public void runStarted(RunStarted run) {
        for (Listener listener : listeners) {
            listener.runStarted(run);
        }
    }

    @Override
    public void record(PerfRecord record) {
        for (Listener listener : listeners) {
            listener.record(record);
        }
    }

    @Override
    public void fact(Fact fact) {
        for (Listener listener : listeners) {
            listener.fact(fact);
        }
    }

    @Override
    public void advance(long monoNs) {
        for (Listener listener : listeners) {
            listener.advance(monoNs);
        }
    }

    @Override
    public void runFinished() {
        for (Listener listener : listeners) {
            listener.runFinished();
        }
    }
}
