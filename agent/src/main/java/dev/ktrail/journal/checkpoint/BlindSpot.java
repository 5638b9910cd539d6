package dev.ktrail.journal.checkpoint;

import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.HookInventory;
import dev.ktrail.format.fact.TextBaseline;
import dev.ktrail.format.fact.TextScan;
import java.util.HashSet;
import java.util.Set;

/** Whether pokes may have been lost that no later read of the kernel has made up for. */
final class BlindSpot {
    private final Set<String> openGaps = new HashSet<>();
    private long lostNs = Long.MIN_VALUE;
    private long hooksReadNs = Long.MIN_VALUE;
    /** Without a baseline there is no text to be wrong about. */
    private long textReadNs = Long.MAX_VALUE;

    boolean exists() {
        return !openGaps.isEmpty() || lostNs > Math.min(hooksReadNs, textReadNs);
    }

    void lost(long timeNs) {
        lostNs = Math.max(lostNs, timeNs);
    }

    void fold(long timeNs, Fact fact) {
        // What only the store missed has passed through here all the same.
        if (fact instanceof Gap gap && gap.affects(RecordStream.CHANGES) && gap.reason() != Gap.Reason.STORE_FAILED) {
            lost(timeNs);
            if (gap.toNs() != null) {
                openGaps.remove(gap.checkpointKey());
            } else if (gap.reason() != Gap.Reason.CPU_OFFLINE) {
                // A CPU may stay offline for good, and pokes nothing meanwhile.
                openGaps.add(gap.checkpointKey());
            }
        } else if (fact instanceof HookInventory inventory) {
            hooksReadNs = inventory.read().fromNs();
        } else if (fact instanceof TextBaseline baseline) {
            textReadNs = baseline.read().fromNs();
        } else if (fact instanceof TextScan scan) {
            textReadNs = scan.read().fromNs();
        }
    }
}
