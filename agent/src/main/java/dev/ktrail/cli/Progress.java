package dev.ktrail.cli;

import dev.ktrail.format.BatchSource;

/** A percentage on stderr, once a read has taken long enough to be waited for. */
final class Progress implements AutoCloseable {
    private static final long DELAY_NS = 1_000_000_000;
    private static final long INTERVAL_NS = 200_000_000;
    private static final String CLEAR_LINE = "\r\033[K";

    private final boolean enabled;
    private long dueNs = System.nanoTime() + DELAY_NS;
    private boolean shown;

    Progress(boolean enabled) {
        this.enabled = enabled;
    }

    void update(BatchSource source) {
        if (enabled && System.nanoTime() - dueNs >= 0) {
            dueNs = System.nanoTime() + INTERVAL_NS;
            shown = true;
            System.err.print(CLEAR_LINE + "ktrail: reading, " + (int) (100 * source.progress()) + "%");
        }
    }

    @Override
    public void close() {
        if (shown) {
            System.err.print(CLEAR_LINE);
        }
    }
}
