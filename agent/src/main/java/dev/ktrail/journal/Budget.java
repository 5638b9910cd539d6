package dev.ktrail.journal;

/**
 * How a recording's maximum size is shared out.
 *
 * @param pinnedBytes the blobs that the open segments need, which cannot be pruned
 */
record Budget(long maxBytes, long pinnedBytes) {
    private static final long MIN_SEGMENT_BYTES = 16 << 10;
    /** For a new segment's first blocks, which are written before anything is pruned. */
    private static final long HEADROOM_BYTES = 32 << 10;

    /** Whether the blobs leave so little that the recording must exceed its size to keep any history. */
    boolean tooSmall() {
        return maxBytes - pinnedBytes < maxBytes / 4;
    }

    /** The most that all files may take. */
    long totalBytes() {
        return pinnedBytes + historyBytes() - HEADROOM_BYTES;
    }

    /** The most that changes and blobs may take. */
    long changeBytes() {
        return pinnedBytes + historyBytes() / 8 * 5;
    }

    long segmentBytes() {
        return Math.max(MIN_SEGMENT_BYTES, historyBytes() / 16);
    }

    private long historyBytes() {
        return Math.max(maxBytes - pinnedBytes, maxBytes / 4);
    }
}
