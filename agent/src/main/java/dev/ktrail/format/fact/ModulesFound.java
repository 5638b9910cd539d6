package dev.ktrail.format.fact;

import java.util.List;

/**
 * New modules, dated back to before the records that gave them away: the kernel patches a module before it announces
 * it. The date is therefore no time of loading, and an older module at the same address prevails until it is freed. A
 * {@link ModuleTable} follows.
 */
public record ModulesFound(ReadTime read, List<KernelModule> modules) implements KernelFact {}
