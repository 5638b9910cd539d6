package dev.ktrail.format.fact;

/** What /proc, sysfs, tracefs and kcore said of the kernel, unparsed where that is possible. */
public sealed interface KernelFact extends Fact permits KernelSymbolTable {}
