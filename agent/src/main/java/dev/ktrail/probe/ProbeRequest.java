package dev.ktrail.probe;

import org.jspecify.annotations.Nullable;

/** One {@code -e} with its {@code --filter}, or one probe of a config file. */
public record ProbeRequest(String text, @Nullable String filter) {}
