package dev.ktrail.model.hooks.state;

import dev.ktrail.format.fact.ProcessIdentity;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Which processes are known to have exited. */
public final class Exits {
    /** When a process of that pid was last found gone. */
    public record Exit(int pid, long monoNs) {}

    private final Map<Integer, Long> goneNs = new HashMap<>();
    private final boolean watched;

    /** A storm is all one thread's, so its changes share one actor. */
    private @Nullable Actor latest;

    private @Nullable ProcessIdentity latestIdentity;

    /** @param watched whether the recorder looked; if not, nothing is said either way */
    public Exits(boolean watched) {
        this.watched = watched;
    }

    public void add(Exit exit) {
        goneNs.put(exit.pid(), exit.monoNs());
    }

    /** The process that has that pid now. */
    public Actor actor(int pid, int tid, @Nullable ProcessIdentity identity) {
        long afterNs = goneNs.getOrDefault(pid, 0L);
        if (latest == null
                || latest.pid() != pid
                || latest.tid() != tid
                || latest.afterNs() != afterNs
                || !Objects.equals(identity, latestIdentity)) {
            latest = actor(pid, tid, identity, afterNs);
            latestIdentity = identity;
        }
        return latest;
    }

    private static Actor actor(int pid, int tid, @Nullable ProcessIdentity identity, long afterNs) {
        return identity == null || identity.pid() != pid
                ? new Actor(pid, tid, null, null, null, null, false, false, false, afterNs, null)
                : new Actor(
                        pid,
                        tid,
                        identity.comm(),
                        identity.exe(),
                        identity.uid(),
                        identity.cgroup(),
                        identity.kernelThread(),
                        identity.own(),
                        false,
                        afterNs,
                        null);
    }

    public boolean goneBy(Actor actor, long monoNs) {
        long foundNs = goneNs.getOrDefault(actor.pid(), 0L);
        return foundNs > actor.afterNs() && foundNs <= monoNs;
    }

    /** The same process, with whether it had exited by then. */
    Actor at(Actor actor, long monoNs) {
        return watched && actor.pid() != 0 ? actor.withExited(goneBy(actor, monoNs)) : actor;
    }

    public int size() {
        return goneNs.size();
    }

    /** Forgets the pids that nothing names any more. */
    public void retain(Set<Integer> pids) {
        goneNs.keySet().retainAll(pids);
    }

    /** By pid. */
    public List<Exit> all() {
        return new TreeMap<>(goneNs)
                .entrySet().stream()
                        .map(entry -> new Exit(entry.getKey(), entry.getValue()))
                        .toList();
    }
}
