package dev.ktrail.model.hooks;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.function.Consumer;

/** The changes that are known and not yet made, and those who will hear of them. */
final class Agenda {
    private record Entry(long monoNs, long order, Runnable change) implements Comparable<Entry> {
        @Override
        public int compareTo(Entry other) {
            return monoNs != other.monoNs ? Long.compare(monoNs, other.monoNs) : Long.compare(order, other.order);
        }
    }

    private final List<HookObserver> observers = new ArrayList<>();

    /** Most entries come in time order, and need no sorting. */
    private Deque<Entry> inOrder = new ArrayDeque<>();

    private PriorityQueue<Entry> backdated = new PriorityQueue<>();
    private long added;
    private long made;
    private long nowNs = Long.MIN_VALUE;

    /** The times of the latest checkpoint's repetitions. */
    private long replayFromNs = Long.MAX_VALUE;

    private long replayToNs;
    private boolean inReplay;

    void observe(HookObserver observer) {
        observers.add(observer);
    }

    void tell(Consumer<HookObserver> news) {
        observers.forEach(news);
    }

    void at(long monoNs, Runnable change) {
        Entry last = inOrder.peekLast();
        (last == null || last.monoNs <= monoNs ? inOrder : backdated).add(new Entry(monoNs, added++, change));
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
        return inOrder.isEmpty() && backdated.isEmpty();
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
        boolean any = !isEmpty();
        while (!isEmpty()) {
            Queue<Entry> earliest = backdated.isEmpty()
                            || (!inOrder.isEmpty() && inOrder.element().compareTo(backdated.element()) < 0)
                    ? inOrder
                    : backdated;
            Entry next = earliest.element();
            if (next.monoNs > monoNs || next.monoNs >= horizonNs) {
                break;
            }
            earliest.remove();
            reach(next.monoNs);
            made++;
            next.change.run();
        }
        if (any && isEmpty()) {
            // A storm's room would otherwise be kept.
            inOrder = new ArrayDeque<>();
            backdated = new PriorityQueue<>();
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
