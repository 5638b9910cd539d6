package dev.ktrail.format;

import java.util.Locale;

/** The three independently stored streams. Declaration order breaks ties in time and is the stored code. */
public enum RecordStream {
    /** Ksymbols, pokes, BPF and module events, inventories. Dropped and pruned last. */
    CHANGES,
    /** Comm, fork, exit and mappings. */
    TASKS,
    /** Probe hits. Dropped and pruned first. */
    SAMPLES;

    private final String label = name().toLowerCase(Locale.ROOT);

    /** The spelling in output, metrics and directory names. */
    public String label() {
        return label;
    }
}
