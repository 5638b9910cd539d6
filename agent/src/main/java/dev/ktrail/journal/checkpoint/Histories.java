package dev.ktrail.journal.checkpoint;

import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Histories by address or id. */
final class Histories {
    /** Several times the sites of a large kernel. Only lost removals could fill it. */
    private static final int MAX_HISTORIES = 400_000;

    private static final byte[] ABSENT = {};
    private static final byte[] PRESENT = {1};

    private final TreeMap<Long, History> histories = new TreeMap<>();
    private final Snapshots snapshots;

    Histories(Snapshots snapshots) {
        this.snapshots = snapshots;
    }

    void changed(long address, Kept record, byte[] before, byte[] after, boolean afterGap) {
        History history = histories.get(address);
        if (history == null) {
            if (histories.size() == MAX_HISTORIES) {
                // The highest addresses are of dynamic code, which is where stale entries gather.
                histories.pollLastEntry();
            }
            history = new History(address, before, after, afterGap, record.repeated);
            histories.put(address, history);
        }
        history.add(record, before, after, snapshots);
    }

    /** For things that only come and go. */
    void toggled(long key, Kept record, boolean present) {
        changed(key, record, present ? ABSENT : PRESENT, present ? PRESENT : ABSENT, false);
    }

    /** Forgets the sites strictly between two addresses that last changed before {@code beforeNs}. */
    void release(long start, long end, long beforeNs) {
        if (start < end) {
            histories.subMap(start, false, end, false).values().removeIf(site -> site.lastNs() < beforeNs);
        }
    }

    /** The first address after {@code start} at which something is present, or {@code end} if that is nearer. */
    long nextPresent(long start, long end) {
        if (start < end) {
            for (Map.Entry<Long, History> entry :
                    histories.subMap(start, false, end, false).entrySet()) {
                if (entry.getValue().present()) {
                    return entry.getKey();
                }
            }
        }
        return end;
    }

    void trim(long beforeNs, boolean afterGap) {
        if (!afterGap) {
            histories.values().forEach(History::gapIsOver);
        }
        histories.values().removeIf(history -> history.trim(beforeNs, snapshots));
    }

    void collect(Set<Kept> into) {
        for (History history : histories.values()) {
            history.collect(into);
        }
    }
}
