package dev.ktrail.cli.read;

import dev.ktrail.cli.terminal.Terminal;
import dev.ktrail.model.hooks.state.Mechanism;
import dev.ktrail.model.timeline.Filter;
import dev.ktrail.symbols.FunctionNames;
import dev.ktrail.symbols.Glob;
import dev.ktrail.symbols.Spellings;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine.Option;

/** The options that pick hooks and their changes. Each may be repeated; different ones must all match. */
final class FilterOptions {
    @Option(names = "--function", paramLabel = "GLOB", description = "Only these functions, such as 'vfs_*'.")
    private List<String> functions = new ArrayList<>();

    @Option(
            names = "--mechanism",
            paramLabel = "NAME",
            split = ",",
            description = "Only ftrace, kprobe, bpf, livepatch, tracepoint or uprobe.")
    private List<String> mechanisms = new ArrayList<>();

    @Option(
            names = "--owner",
            paramLabel = "GLOB",
            description = "Only what belongs to this module or livepatch, or to 'kernel'.")
    private List<String> owners = new ArrayList<>();

    @Option(names = "--pid", paramLabel = "PID", split = ",", description = "Only what this process did, or holds.")
    private List<Integer> pids = new ArrayList<>();

    @Option(names = "--comm", paramLabel = "GLOB", description = "The same, for processes of this name.")
    private List<String> comms = new ArrayList<>();

    @Option(names = "--exe", paramLabel = "GLOB", description = "The same, for processes of this executable.")
    private List<String> exes = new ArrayList<>();

    @Option(
            names = "--cgroup",
            paramLabel = "GLOB",
            description = "The same, for processes in this cgroup, such as agent.service, or below it.")
    private List<String> cgroups = new ArrayList<>();

    @Option(names = "--program", paramLabel = "GLOB", description = "Only the BPF programs of this name.")
    private List<String> programs = new ArrayList<>();

    Filter get() {
        return new Filter(
                globs(functions),
                mechanisms.stream().map(Mechanism::parse).collect(Collectors.toSet()),
                globs(owners.stream().map(Spellings::module).toList()),
                globs(programs),
                new Filter.Processes(Set.copyOf(pids), Spellings.comms(comms), executables(), cgroups()));
    }

    /**
     * Says which of the functions asked for the kernel does not have, lest a typo read as "not hooked". Returns whether
     * that is all of them.
     *
     * @param seen names that are known to exist
     */
    boolean sayUnknownFunctions(Collection<String> seen, Supplier<FunctionNames> kernel) {
        List<String> doubtful = functions.stream()
                .filter(pattern -> seen.stream().noneMatch(Glob.of(pattern)::matches))
                .toList();
        if (doubtful.isEmpty()) {
            return false;
        }
        FunctionNames names = kernel.get();
        List<String> complaints = doubtful.stream()
                .flatMap(pattern -> names.complaint(pattern).stream())
                .toList();
        complaints.forEach(Terminal::say);
        return complaints.size() == functions.size();
    }

    /** A name with no folder stands for a file in any. */
    private List<Glob> executables() {
        return globs(
                exes.stream().map(exe -> exe.contains("/") ? exe : "*/" + exe).toList());
    }

    /** A path that does not start at the root may start anywhere, and a cgroup takes in those below it. */
    private List<Glob> cgroups() {
        return globs(cgroups.stream()
                .map(path -> Spellings.cgroup(path.startsWith("/") || path.startsWith("*") ? path : "*/" + path))
                .flatMap(path -> Stream.of(path, path.replaceFirst("/?$", "/*")))
                .toList());
    }

    private static List<Glob> globs(List<String> patterns) {
        return patterns.stream().map(Glob::of).toList();
    }
}
