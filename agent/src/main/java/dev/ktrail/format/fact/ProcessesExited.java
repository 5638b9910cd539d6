package dev.ktrail.format.fact;

import java.util.List;

/** Processes that had changed the kernel, and were found gone. */
public record ProcessesExited(List<Integer> pids) implements KernelFact {}
