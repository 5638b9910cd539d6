package dev.ktrail.journal.checkpoint;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;

/**
 * The changes at one address that still matter. Its state is some bytes, or none where nothing is there. An
 * <em>excursion</em> starts with a change to a site that is at rest, and its first changes tell who made the hook: an
 * optimised kprobe is an int3 by its owner and only then a kworker's jump.
 */
final class History {
    private static final int FIRST_KEPT = 2;
    private static final int LAST_KEPT = 6;
    /** Beyond this, even changes that are recent, or that a snapshot saw, give way. */
    private static final int MAX_CHANGES = 48;

    private static final int CALL = 0xe8;
    private static final int JUMP = 0xe9;
    private static final int INT3 = 0xcc;

    private final List<Change> changes = new ArrayList<>(2);
    private final long address;
    private final boolean startedAtRest;
    /** False if a gap may have hidden earlier changes, so that the first state seen need not be the baseline's. */
    private boolean originKnown;

    private byte[] origin;
    private byte[] current;

    /**
     * One change.
     *
     * @param opens whether it starts an excursion
     * @param restores whether it leaves the first state seen
     */
    private record Change(Kept record, int length, boolean opens, boolean restores) {}

    /** @param repeated whether the first change is an earlier checkpoint's, so that its old bytes need not be the site's first */
    History(long address, byte[] before, byte[] after, boolean afterGap, boolean repeated) {
        this.address = address;
        origin = current = before;
        startedAtRest = before.length == 0 || (!repeated && opens(before, after));
        originKnown = before.length == 0 || !afterGap;
    }

    void add(Kept record, byte[] before, byte[] after, Snapshots snapshots) {
        if (origin.length > 0 && before.length > origin.length) {
            origin = overlay(before, origin);
        }
        current = after.length == 0 ? after : overlay(current, after);
        int length = Math.max(before.length, after.length);
        changes.add(new Change(record, length, opens(before, after), Arrays.equals(origin, current)));
        if (changes.size() > MAX_CHANGES) {
            trim(record.timeNs, snapshots);
        }
        if (changes.size() > MAX_CHANGES) {
            changes.remove(MAX_CHANGES / 2);
        }
    }

    /** Drops what no longer matters among the changes before {@code beforeNs}. Returns whether none is left. */
    boolean trim(long beforeNs, Snapshots snapshots) {
        int count = changes.size();
        int opener = count - 1;
        while (opener > 0 && !changes.get(opener).opens) {
            opener--;
        }
        boolean forgettable = startedAtRest && originKnown && changes.getLast().restores && lastNs() < beforeNs;
        boolean[] seen = new boolean[count];
        for (int i = 0; i < count; i++) {
            long untilNs = i + 1 < count ? changes.get(i + 1).record.timeNs : Long.MAX_VALUE;
            seen[i] = !changes.get(i).restores && snapshots.saw(address, changes.get(i).record.timeNs, untilNs);
            forgettable &= !seen[i];
        }
        int longest = 0;
        for (int i = count - 1; i >= 0; i--) {
            Change change = changes.get(i);
            boolean needed = change.record.timeNs >= beforeNs
                    || (i >= opener && (i < opener + FIRST_KEPT || i >= count - LAST_KEPT))
                    || seen[i]
                    || (i > 0 && seen[i - 1])
                    || change.length > longest
                    || (i == 0 && !startedAtRest);
            longest = Math.max(longest, change.length);
            if (forgettable || !needed) {
                changes.remove(i);
            }
        }
        return changes.isEmpty();
    }

    /** Tells that the kernel has been read since the gap, so that a checkpoint knows the site without these. */
    void gapIsOver() {
        originKnown = true;
    }

    long lastNs() {
        return changes.getLast().record.timeNs;
    }

    boolean present() {
        return current.length > 0;
    }

    void collect(Set<Kept> into) {
        for (Change change : changes) {
            into.add(change.record);
        }
    }

    /** Whether the old side is no hook. One that is removed and put back has a new owner, so it is not the same. */
    private static boolean opens(byte[] before, byte[] after) {
        if (before.length == 0 || after.length == 0) {
            return before.length == 0;
        }
        int opcode = before[0] & 0xff;
        return opcode != CALL && opcode != JUMP && opcode != INT3;
    }

    private static byte[] overlay(byte[] below, byte[] above) {
        if (above.length >= below.length) {
            return above;
        }
        byte[] merged = below.clone();
        System.arraycopy(above, 0, merged, 0, above.length);
        return merged;
    }
}
