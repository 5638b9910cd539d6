package dev.ktrail.capture.process;

import dev.ktrail.linux.Proc;
import dev.ktrail.linux.Self;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Finds processes and their descendants in /proc. The recorder never counts, even where it is a descendant. */
public final class ProcessTree {
    private ProcessTree() {}

    /** Those of {@code roots} that are running, and all their running descendants. */
    public static BitSet running(BitSet roots) {
        int own = Self.pid();
        Map<Integer, List<Integer>> children = new HashMap<>();
        ArrayDeque<Integer> pending = new ArrayDeque<>();
        for (int pid : Proc.pids()) {
            Proc.Stat stat = Proc.stat(pid, pid);
            if (stat == null || stat.ended() || pid == own) {
                continue;
            }
            if (roots.get(pid)) {
                pending.add(pid);
            } else {
                children.computeIfAbsent(stat.parentPid(), _ -> new ArrayList<>())
                        .add(pid);
            }
        }
        BitSet found = new BitSet();
        while (!pending.isEmpty()) {
            int pid = pending.remove();
            found.set(pid);
            pending.addAll(children.getOrDefault(pid, List.of()));
        }
        return found;
    }

    public static BitSet threadsOf(BitSet pids) {
        BitSet threads = new BitSet();
        for (int pid = pids.nextSetBit(0); pid >= 0; pid = pids.nextSetBit(pid + 1)) {
            for (int tid : Proc.tids(pid)) {
                threads.set(tid);
            }
        }
        return threads;
    }
}
