package dev.ktrail.format.fact;

/** Facts about processes. */
public sealed interface TaskFact extends Fact permits ProcessIdentity, ExistingProcess {}
