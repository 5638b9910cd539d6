package dev.ktrail.format.fact;

/** Facts that give samples their meaning. */
public sealed interface ProbeFact extends Fact permits EventDefinition, UserSymbolTable {}
