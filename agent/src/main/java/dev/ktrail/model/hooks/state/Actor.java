package dev.ktrail.model.hooks.state;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A process that made a change, or holds an attachment. Null means that it could no longer be had.
 *
 * @param pid 0 if the process is outside the recorder's pid namespace
 * @param own whether this is the recorder itself
 * @param inferred whether no record ties this process to the change, only to something that goes with it
 * @param afterNs when the previous process of this pid was found gone, or 0; it tells the two apart
 * @param exited as of the answer in which it stands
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
        boolean inferred,
        long afterNs,
        @Nullable Boolean exited) {
    /** Docker, containerd, CRI-O and Podman name a cgroup after the id; LXC and systemd-nspawn after the name. */
    private static final Pattern CONTAINER =
            Pattern.compile("(?:(?:docker|cri-containerd|crio|libpod|nerdctl)-|.*:)?([0-9a-f]{64})(?:\\.scope)?"
                    + "|lxc\\.payload\\.(.+)|systemd-nspawn@(.+)\\.service");

    /** Less the kernel's note that the file has been replaced, as by an upgrade. */
    public @Nullable String exePath() {
        return exe == null ? null : exe.replaceFirst(" \\(deleted\\)$", "");
    }

    /** The innermost systemd service or scope of its cgroup. */
    public @Nullable String unit() {
        return cgroups().reversed().stream()
                .filter(name -> name.endsWith(".service") || name.endsWith(".scope"))
                .findFirst()
                .orElse(null);
    }

    /** The id or name of the innermost container of its cgroup. */
    public @Nullable String container() {
        for (String name : cgroups().reversed()) {
            Matcher match = CONTAINER.matcher(name);
            for (int group = 1; match.matches() && group <= match.groupCount(); group++) {
                if (match.group(group) != null) {
                    return match.group(group);
                }
            }
        }
        return null;
    }

    /** systemd puts an underscore before a name that could be a controller's file, such as {@code io.service}. */
    private List<String> cgroups() {
        return cgroup == null ? List.of() : List.of(cgroup.split("/_?"));
    }

    /** Processes outside the recorder's namespace cannot be told apart. */
    public boolean isProcess(@Nullable Actor other) {
        return other != null && pid != 0 && pid == other.pid && afterNs == other.afterNs;
    }

    public Actor asInferred() {
        return new Actor(pid, tid, comm, exe, uid, cgroup, kernelThread, own, true, afterNs, exited);
    }

    Actor withExited(boolean gone) {
        return new Actor(pid, tid, comm, exe, uid, cgroup, kernelThread, own, inferred, afterNs, gone);
    }
}
