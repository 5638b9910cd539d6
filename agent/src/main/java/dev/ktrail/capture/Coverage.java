package dev.ktrail.capture;

import dev.ktrail.capture.process.ProcessTree;
import dev.ktrail.capture.process.Scope;
import dev.ktrail.format.KtrailException;
import dev.ktrail.linux.Descriptor;
import dev.ktrail.linux.ErrnoException;
import dev.ktrail.linux.Proc;
import dev.ktrail.linux.Self;
import java.nio.file.Path;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** The target's processes at present. The control thread calls it. */
public final class Coverage implements AutoCloseable {
    private final Target target;
    private final @Nullable Scope scope;
    private final Drain drain;
    private final boolean seesAllForks;
    private final @Nullable Descriptor cgroup;
    private int launchedPid;
    private int witnessPid;
    private long witnessStartTicks;

    Coverage(Target target, @Nullable Scope scope, Drain drain, boolean seesAllForks) {
        this.target = target;
        this.scope = scope;
        this.drain = drain;
        this.seesAllForks = seesAllForks;
        this.cgroup = target instanceof Target.Cgroup group ? open(group.directory()) : null;
        if (scope != null && target instanceof Target.Launch launch) {
            scope.awaitLaunchBy(launch.launcherTid());
        }
    }

    private static Descriptor open(Path directory) {
        try {
            return Descriptor.openDirectory(directory);
        } catch (ErrnoException e) {
            throw new KtrailException(
                    "cannot use the cgroup " + directory + ": " + e.getMessage() + "; name a cgroup's directory", e);
        }
    }

    /** Call once forks are being recorded, and before the drain has read any. */
    void takeStock() {
        if (scope != null && target instanceof Target.Running running) {
            BitSet root = new BitSet();
            root.set(running.pid());
            scope.add(ProcessTree.running(root));
        }
    }

    public void launched(int pid) {
        launchedPid = pid;
    }

    @Nullable
    Descriptor cgroup() {
        return cgroup;
    }

    /** Whether the target is a family of processes. */
    public boolean followsProcesses() {
        return scope != null;
    }

    /** The thread that is yet to start the command, or 0. */
    int waitingLauncher() {
        return launchedPid == 0 && target instanceof Target.Launch launch ? launch.launcherTid() : 0;
    }

    /** The target's processes, zombies perhaps included. For a cgroup or the machine, that is all. */
    public BitSet processes() throws ErrnoException {
        BitSet present = new BitSet();
        for (int pid : Proc.pids()) {
            present.set(pid);
        }
        if (scope == null) {
            return present;
        }
        BitSet members = members(scope);
        if (!seesAllForks) {
            return ProcessTree.running(members);
        }
        present.and(members);
        present.clear(Self.pid());
        return present;
    }

    /** Whether any of the target's processes still runs. While the one that said so last time does, that is one read. */
    public boolean anyRunning() throws ErrnoException {
        Proc.Stat now = Proc.stat(witnessPid, witnessPid);
        if (now != null && !now.ended() && now.startTicks() == witnessStartTicks) {
            return true;
        }
        BitSet pids = processes();
        for (int pid = pids.nextSetBit(0); pid >= 0; pid = pids.nextSetBit(pid + 1)) {
            Proc.Stat stat = Proc.stat(pid, pid);
            if (stat != null && !stat.ended()) {
                witnessPid = pid;
                witnessStartTicks = stat.startTicks();
                return true;
            }
        }
        // One of them may have forked and exited since the listing.
        return !pids.equals(processes());
    }

    /** Looks for descendants in /proc, after their forks may have been lost. */
    public void resynchronise() throws ErrnoException {
        if (scope == null) {
            return;
        }
        BitSet before = members(scope);
        BitSet running = ProcessTree.running(before);
        before.andNot(running);
        // Those that have ended leave, since the fork that reuses a pid may be lost next. Their last hits go first.
        synchronized (drain) {
            drain.pass(Drain.Depth.FULL);
            scope.remove(before);
            scope.add(running);
        }
    }

    private BitSet members(Scope followed) throws ErrnoException {
        BitSet members;
        synchronized (drain) {
            drain.pass(Drain.Depth.TASKS);
            members = followed.snapshot();
        }
        if (launchedPid != 0) {
            members.set(launchedPid);
        }
        return members;
    }

    @Override
    public void close() {
        if (cgroup != null) {
            cgroup.close();
        }
    }
}
