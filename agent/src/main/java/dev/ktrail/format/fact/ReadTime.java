package dev.ktrail.format.fact;

/** When a read began and ended, on the monotonic clock. No read is atomic: what changed in between may show or not. */
public record ReadTime(long fromNs, long toNs) {}
