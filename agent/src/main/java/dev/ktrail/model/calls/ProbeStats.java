package dev.ktrail.model.calls;

import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The hits of one probe on one function. */
public final class ProbeStats {
    /** Processes told apart for one probe; later ones are counted together. */
    private static final int MAX_PROCESSES = 10_000;

    /** One process's hits; the pid is null for all those beyond the limit. */
    public record ProcessHits(
            @Nullable Integer pid, @Nullable String comm, long hits) {}

    private record Owner(@Nullable Integer pid, @Nullable String comm) {}

    private static final Owner OTHERS = new Owner(null, null);

    private final @Nullable String probe;
    private final @Nullable String function;
    private final @Nullable String demangled;
    private final Map<Owner, long[]> byProcess = new HashMap<>();
    private int lastPid;
    private @Nullable String lastComm;
    private long @Nullable [] lastCount;
    private long hits;
    private long unmatchedEntries;
    private @Nullable Latency latency;

    ProbeStats(@Nullable String probe, @Nullable String function, @Nullable String demangled) {
        this.demangled = demangled;
        this.probe = probe;
        this.function = function;
    }

    void hit(int pid, @Nullable String comm) {
        hits++;
        long[] count = lastCount;
        if (count == null || pid != lastPid || !Objects.equals(comm, lastComm)) {
            Owner process = new Owner(pid, comm);
            boolean room = byProcess.size() < MAX_PROCESSES || byProcess.containsKey(process);
            count = byProcess.computeIfAbsent(room ? process : OTHERS, key -> new long[1]);
            lastPid = pid;
            lastComm = comm;
            lastCount = count;
        }
        count[0]++;
    }

    void returned(long durationNs) {
        if (latency == null) {
            latency = new Latency();
        }
        latency.add(durationNs);
    }

    void unmatched() {
        unmatchedEntries++;
    }

    /** Null for samples whose definition was lost. */
    public @Nullable String probe() {
        return probe;
    }

    public @Nullable String function() {
        return function;
    }

    /** Null unless the function's name is mangled. */
    public @Nullable String demangled() {
        return demangled;
    }

    /** The function as it is shown. */
    public @Nullable String name() {
        return demangled != null ? demangled : function;
    }

    public long hits() {
        return hits;
    }

    /** On a return probe: the entries of its function for which it saw no return. */
    public long unmatchedEntries() {
        return unmatchedEntries;
    }

    /** On a return probe that was paired at least once. */
    public @Nullable Latency latency() {
        return latency;
    }

    /** Busiest first. */
    public List<ProcessHits> processes() {
        return byProcess.entrySet().stream()
                .map(entry ->
                        new ProcessHits(entry.getKey().pid(), entry.getKey().comm(), entry.getValue()[0]))
                .sorted(Comparator.comparingLong(ProcessHits::hits)
                        .reversed()
                        .thenComparing(ProcessHits::pid, Comparator.nullsLast(Comparator.naturalOrder())))
                .toList();
    }
}
