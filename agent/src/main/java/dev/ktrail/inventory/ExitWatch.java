package dev.ktrail.inventory;

import dev.ktrail.linux.Clocks;
import dev.ktrail.linux.Proc;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Tells when processes have ended. Any thread may add one. */
final class ExitWatch {
    /** Those that have ended are dropped at each look, so only as many live ones could fill it. */
    private static final int MAX_WATCHED = 1 << 16;

    /** A start time is only good to a clock tick. */
    private static final long SLACK_NS = 50_000_000;

    private static final String PROC = KernelPaths.RUNNING.of("proc").toString();

    private final Map<Integer, Long> aliveNs = new ConcurrentHashMap<>();

    /** @param monoNs a time at which the process existed, which tells it from a later one with its pid */
    void watch(int pid, long monoNs) {
        if (pid > 0 && aliveNs.size() < MAX_WATCHED) {
            aliveNs.putIfAbsent(pid, monoNs);
        }
    }

    Set<Integer> watched() {
        return aliveNs.keySet();
    }

    /** Those that have ended since the last call, in order. */
    List<Integer> exited() {
        List<Integer> exited = new ArrayList<>();
        aliveNs.forEach((pid, monoNs) -> {
            Proc.Stat stat = Proc.stat(PROC, pid, pid);
            if (stat == null || stat.ended() || Clocks.monotonicNanos() - stat.ageNanos() > monoNs + SLACK_NS) {
                exited.add(pid);
            }
        });
        exited.forEach(aliveNs::remove);
        Collections.sort(exited);
        return exited;
    }
}
