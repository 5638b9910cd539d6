package dev.ktrail.format.fact;

/** Facts about the recorder's run and how well it covered the kernel. */
public sealed interface RunFact extends Fact permits RunStarted, RunEnded, ClockPair, Feature, Gap {}
