package dev.ktrail.cli.read;

import dev.ktrail.cli.terminal.Terminal;
import dev.ktrail.model.hooks.state.Mechanism;
import dev.ktrail.model.timeline.Filter;
import dev.ktrail.symbols.FunctionNames;
import dev.ktrail.symbols.Glob;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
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
            description = "The same, for processes in this cgroup, such as '*/agent.service'.")
    private List<String> cgroups = new ArrayList<>();

    @Option(names = "--program", paramLabel = "GLOB", description = "Only the BPF programs of this name.")
    private List<String> programs = new ArrayList<>();

    Filter get() {
        return new Filter(
                globs(functions),
                mechanisms.stream().map(Mechanism::parse).collect(Collectors.toSet()),
                globs(owners),
                globs(programs),
                new Filter.Processes(Set.copyOf(pids), globs(comms), globs(exes), globs(cgroups)));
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

    private static List<Glob> globs(List<String> patterns) {
        return patterns.stream().map(Glob::of).toList();
    }
}
