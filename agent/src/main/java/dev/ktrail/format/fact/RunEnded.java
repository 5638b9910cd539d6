package dev.ktrail.format.fact;

/** The recorder drained its rings and stopped. A killed run has none. */
public record RunEnded(String reason) implements RunFact {}
