package dev.ktrail.model.hooks;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.function.Consumer;

/** The changes that are known and not yet made, and those who will hear of them. */
final class Agenda {
    private record Entry(long monoNs, long order, Runnable change) {}

    private final List<HookObserver> observers = new ArrayList<>();
    private PriorityQueue<Entry> entries = queue();
    private long added;
    private long made;
    private long nowNs = Long.MIN_VALUE;

    /** The times of the latest checkpoint's repetitions. */
    private long replayFromNs = Long.MAX_VALUE;

    private long replayToNs;
    private boolean inReplay;

    private static PriorityQueue<Entry> queue() {
        return new PriorityQueue<>(Comparator.comparingLong(Entry::monoNs).thenComparingLong(Entry::order));
    }

    void observe(HookObserver observer) {
        observers.add(observer);
    }

    void tell(Consumer<HookObserver> news) {
        observers.forEach(news);
    }

    void at(long monoNs, Runnable change) {
        entries.add(new Entry(monoNs, added++, change));
    }

    /** For what makes counts known or unknown, and changes no hook. */
    void recountAt(long monoNs) {
        at(monoNs, () -> {});
    }

    /** The model's present time. */
    long nowNs() {
        return nowNs;
    }

    /** Grows with every change. */
    long version() {
        return made;
    }

    boolean isEmpty() {
        return entries.isEmpty();
    }

    /** Notes each record and fact, so that what follows from a checkpoint can later be told from the rest. */
    void heard(long monoNs, boolean replayed) {
        if (replayed) {
            replayFromNs = inReplay ? replayFromNs : monoNs;
            replayToNs = monoNs;
        }
        inReplay = replayed;
    }

    /** Makes the changes up to a time, but none from the horizon on. */
    void advance(long monoNs, long horizonNs) {
        boolean any = !entries.isEmpty();
        while (!entries.isEmpty() && entries.element().monoNs <= monoNs && entries.element().monoNs < horizonNs) {
            Entry next = entries.remove();
            reach(next.monoNs);
            made++;
            next.change.run();
        }
        if (any && entries.isEmpty()) {
            // A storm's room would otherwise be kept.
            entries = queue();
        }
        if (Math.min(monoNs, horizonNs) != Long.MAX_VALUE) {
            reach(Math.min(monoNs, horizonNs));
        }
    }

    private void reach(long monoNs) {
        nowNs = Math.max(nowNs, monoNs);
        boolean replayed = monoNs >= replayFromNs && monoNs <= replayToNs;
        for (HookObserver observer : observers) {
            observer.reach(nowNs, replayed);
        }
    }

    void startRun() {
        nowNs = Long.MIN_VALUE;
        replayFromNs = Long.MAX_VALUE;
        inReplay = false;
    }
}
