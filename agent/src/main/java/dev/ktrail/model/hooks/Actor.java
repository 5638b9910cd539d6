package dev.ktrail.model.hooks;

import dev.ktrail.format.fact.ProcessIdentity;
import org.jspecify.annotations.Nullable;

/**
 * Who made a change. Null means that it could no longer be had.
 *
 * @param pid 0 if the process is outside the recorder's pid namespace
 * @param own whether this is the recorder itself
 * @param inferred whether no record ties this process to the change, only to something that goes with it
 */
public record Actor(
        int pid,
        int tid,
        @Nullable String comm,
        @Nullable String exe,
        @Nullable Long uid,
        @Nullable String cgroup,
        boolean kernelThread,
        boolean own,
        boolean inferred) {

    static Actor of(int pid, int tid, @Nullable ProcessIdentity identity) {
        return identity == null || identity.pid() != pid
                ? new Actor(pid, tid, null, null, null, null, false, false, false)
                : new Actor(
                        pid,
                        tid,
                        identity.comm(),
                        identity.exe(),
                        identity.uid(),
                        identity.cgroup(),
                        identity.kernelThread(),
                        identity.own(),
                        false);
    }

    Actor asInferred() {
        return new Actor(pid, tid, comm, exe, uid, cgroup, kernelThread, own, true);
    }
}
