package dev.ktrail.decode;

import org.jspecify.annotations.Nullable;

/**
 * When something happened, on both clocks.
 *
 * @param wallNs since the epoch; equal to {@code monoNs} unless {@code dated}
 * @param dated whether the recording knows the wall clock
 */
public record Moment(@Nullable String bootId, long monoNs, long wallNs, boolean dated) {}
