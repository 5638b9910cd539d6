package dev.ktrail.cli;

import dev.ktrail.model.hooks.Mechanism;
import dev.ktrail.model.timeline.Filter;
import dev.ktrail.symbols.Glob;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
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
            description = "Only ftrace, kprobe, bpf or livepatch.")
    private List<String> mechanisms = new ArrayList<>();

    @Option(
            names = "--owner",
            paramLabel = "GLOB",
            description = "Only what belongs to this module or livepatch, or to 'kernel'.")
    private List<String> owners = new ArrayList<>();

    @Option(names = "--pid", paramLabel = "PID", split = ",", description = "Only what this process did.")
    private List<Integer> pids = new ArrayList<>();

    Filter get() {
        return new Filter(
                functions.stream().map(Glob::of).toList(),
                mechanisms.stream().map(Mechanism::parse).collect(Collectors.toSet()),
                owners.stream().map(Glob::of).toList(),
                Set.copyOf(pids));
    }
}
