package dev.ktrail.model.hooks.evidence;

import org.jspecify.annotations.Nullable;

/**
 * A BPF program that was loaded or unloaded.
 *
 * @param name null if it has none, or was not compiled to machine code
 */
public record BpfProgram(long id, String tag, @Nullable String name) {}
