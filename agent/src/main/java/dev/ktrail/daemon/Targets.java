package dev.ktrail.daemon;

import dev.ktrail.capture.Obstacles;
import dev.ktrail.capture.Target;
import dev.ktrail.daemon.probes.ProbeOptions;
import dev.ktrail.format.KtrailException;
import dev.ktrail.format.UsageException;
import dev.ktrail.linux.Descriptor;
import dev.ktrail.linux.Errno;
import dev.ktrail.linux.ErrnoException;
import dev.ktrail.linux.PerfAttr;
import dev.ktrail.linux.PerfEvent;
import dev.ktrail.linux.Proc;
import dev.ktrail.linux.Self;
import dev.ktrail.probe.ProbePlan;
import dev.ktrail.probe.ProbeResolver;
import dev.ktrail.probe.spec.ProbeKind;
import dev.ktrail.probe.spec.ResolveOptions;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Checks what the user named against the running system. */
final class Targets {
    private static final Path CGROUPS = Path.of("/sys/fs/cgroup");

    private Targets() {}

    static Target of(Settings.Subject subject, @Nullable CommandRunner command) {
        if (command != null) {
            return new Target.Launch(command.launcherTid());
        }
        if (subject.pid() != null) {
            return new Target.Running(process("--pid", subject.pid()));
        }
        return subject.cgroup() == null ? new Target.Everything() : new Target.Cgroup(cgroup(subject.cgroup()));
    }

    /** Resolves probes as the target sees its files. */
    static ProbeResolver resolver(Settings settings, Target target) {
        List<String> command = settings.subject().command();
        return new ProbeResolver(new ResolveOptions(
                target instanceof Target.Running running ? running.pid() : 0,
                command.isEmpty() ? null : command.getFirst(),
                settings.probeOptions().force(),
                settings.probeOptions().allowPatchStorm()));
    }

    /** Refuses a {@code --cpu} or {@code --tid} that would be ignored, or that is not there. */
    static void checkNarrowing(ProbeOptions options, List<ProbePlan> plans, BitSet onlineCpus) {
        boolean narrowed = options.cpu() != null || options.tid() != null;
        if (narrowed && plans.stream().noneMatch(plan -> plan.kind() == ProbeKind.FTRACE)) {
            throw new UsageException("--cpu and --tid narrow ftrace: probes, and none is given; to limit other probes,"
                    + " use --pid, --cgroup or -- COMMAND");
        }
        if (options.cpu() != null && (options.cpu() < 0 || !onlineCpus.get(options.cpu()))) {
            throw new KtrailException(
                    "cannot use --cpu " + options.cpu() + ": it is not online; choose one of " + onlineCpus);
        }
        if (options.tid() != null) {
            process("--tid", options.tid());
        }
    }

    /** A thread's id stands for its process. */
    private static int process(String option, int id) {
        Integer pid = id > 0 ? Proc.processOf(id) : null;
        Proc.Stat stat = pid == null ? null : Proc.stat(pid, pid);
        if (pid == null || stat == null || stat.ended()) {
            throw new KtrailException("cannot use " + option + " " + id + ": no such process is running; check the"
                    + " number, and that ktrail shares its pid namespace");
        }
        if (pid == Self.pid()) {
            throw new UsageException("cannot use " + option + " " + id + ": that is ktrail itself; name another");
        }
        return pid;
    }

    /** Takes a directory, or a path as /proc/PID/cgroup shows it. */
    private static Path cgroup(Path given) {
        Path relative = given.isAbsolute() ? given.getRoot().relativize(given) : given;
        for (Path directory : List.of(
                given,
                CGROUPS.resolve(relative),
                CGROUPS.resolve("perf_event").resolve(relative),
                CGROUPS.resolve("unified").resolve(relative))) {
            if (Files.exists(directory.resolve("cgroup.procs"))) {
                return directory;
            }
        }
        throw new KtrailException("cannot use --cgroup " + given + ": it is no cgroup, neither as it stands nor under "
                + CGROUPS + "; /proc/PID/cgroup names a process's");
    }

    /** Opens nothing that stays, and says why the kernel cannot filter by this cgroup if it cannot. */
    static void tryCgroup(Path directory, int cpu) {
        try (Descriptor cgroup = Descriptor.openDirectory(directory)) {
            PerfEvent.openInCgroup(PerfAttr.dummy().set(PerfAttr.Flag.DISABLED), cgroup, cpu)
                    .close();
        } catch (ErrnoException e) {
            String why = e.errno() == Errno.ENOENT || e.errno() == Errno.EBADF || e.errno() == Errno.EINVAL
                    ? e.getMessage() + ": it has no perf_event controller; the kernel needs CONFIG_CGROUP_PERF, cgroup"
                            + " v1 its perf_event hierarchy, and a new cgroup2 mount one write to its root's"
                            + " cgroup.subtree_control"
                    : Obstacles.explain(e);
            throw new KtrailException("cannot use --cgroup " + directory + ": " + why, e);
        }
    }
}
