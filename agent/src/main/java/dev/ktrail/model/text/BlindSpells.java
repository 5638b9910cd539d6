package dev.ktrail.model.text;

import dev.ktrail.format.fact.Gap;
import java.util.HashMap;
import java.util.Map;

/** When in this run the recorder may have missed pokes. */
final class BlindSpells {
    private final Map<String, Gap> open = new HashMap<>();
    private long lastLossNs = Long.MIN_VALUE;

    void add(Gap gap, long nowNs) {
        Long toNs = gap.toNs();
        if (toNs == null) {
            open.put(gap.checkpointKey(), gap);
        } else {
            open.remove(gap.checkpointKey());
        }
        lastLossNs = Math.max(lastLossNs, toNs == null ? nowNs : toNs);
    }

    /** Whether pokes may be going unrecorded now. */
    boolean incomplete() {
        return !open.isEmpty();
    }

    /**
     * A CPU that stays offline patches nothing, and must not excuse every change until reboot. A scan says itself if
     * such a CPU is back without a ring.
     */
    boolean lostSince(long timeNs) {
        for (Gap gap : open.values()) {
            if (gap.reason() != Gap.Reason.CPU_OFFLINE) {
                return true;
            }
        }
        return lastLossNs > timeNs;
    }
}
