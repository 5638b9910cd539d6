package dev.ktrail.journal.checkpoint;

import dev.ktrail.format.fact.DynamicCode;
import dev.ktrail.format.fact.DynamicSymbols;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.HookInventory;
import dev.ktrail.format.fact.KernelModule;
import dev.ktrail.format.fact.ReadTime;
import dev.ktrail.format.fact.TextBaseline;
import dev.ktrail.format.fact.TextScan;
import java.util.HashMap;
import java.util.Map;

/**
 * The reads of the kernel that a checkpoint repeats. A change that one of them may have seen cannot be forgotten, even
 * once it is undone: replayed alone, the read would bring it back.
 */
final class Snapshots {
    /** A poke's record is written while the poke is under way. */
    private static final long SLACK_NS = 100_000_000;

    private final Map<String, Snapshot> snapshots = new HashMap<>();
    private long coreEnd = Long.MIN_VALUE;

    private record Snapshot(ReadTime read, long firstAddress, long lastAddress) {}

    void fold(Fact fact) {
        String key = String.valueOf(fact.checkpointKey());
        if (fact instanceof TextBaseline baseline) {
            coreEnd = baseline.address() + baseline.text().size();
            snapshots.put(key, new Snapshot(baseline.read(), baseline.address(), coreEnd));
        } else if (fact instanceof TextScan scan) {
            long end = coreEnd == Long.MIN_VALUE ? Long.MAX_VALUE : coreEnd;
            snapshots.put(key, new Snapshot(scan.read(), Long.MIN_VALUE, end));
        } else if (fact instanceof DynamicSymbols symbols) {
            snapshots.put(key, new Snapshot(symbols.read(), coreEnd, Long.MAX_VALUE));
        } else if (fact instanceof DynamicCode code) {
            snapshots.put(key, new Snapshot(code.read(), coreEnd, Long.MAX_VALUE));
        } else if (fact instanceof HookInventory inventory) {
            // Only the latest counts, since it corrects whatever an earlier one brought back.
            snapshots.put("inventory", new Snapshot(inventory.read(), Long.MIN_VALUE, Long.MAX_VALUE));
        }
    }

    void moduleFound(KernelModule module, ReadTime read) {
        if (module.text() != null) {
            long end = module.address() + module.text().size();
            snapshots.put("module:" + module.loading(), new Snapshot(read, module.address(), end));
        }
    }

    void moduleGone(KernelModule module) {
        snapshots.remove("module:" + module.loading());
    }

    /** Whether a read of {@code address} overlapped that time. */
    boolean saw(long address, long fromNs, long toNs) {
        for (Snapshot snapshot : snapshots.values()) {
            if (address >= snapshot.firstAddress
                    && address <= snapshot.lastAddress
                    && fromNs <= snapshot.read.toNs() + SLACK_NS
                    && toNs >= snapshot.read.fromNs() - SLACK_NS) {
                return true;
            }
        }
        return false;
    }
}
