package dev.ktrail.daemon.probes;

/**
 * One probe as it was asked for; a glob is one.
 *
 * @param label fit for a metric: it never holds a kernel address
 */
public record ProbeStatus(String label, boolean attached, boolean paused, boolean rateLimited, long hits) {}
