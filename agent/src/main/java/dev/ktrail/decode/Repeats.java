package dev.ktrail.decode;

import dev.ktrail.format.perf.PerfRecord;
import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * A cursor over the samples that come next in time order and repeat the one just heard in all but their time. Those
 * that it moves to count as heard; the rest are delivered one by one as usual.
 */
public final class Repeats {
    private static final int TIME = PerfRecord.SAMPLE_TIME;
    private static final int AFTER_TIME = TIME + Long.BYTES;

    private ByteBuffer bytes = ByteBuffer.allocate(0);
    private int size;
    private int at;
    private int end;
    private long lastNs;

    Repeats() {}

    /** Starts on the sample at {@code offset} of a heap buffer. No repeat passes {@code limit} or {@code latestNs}. */
    void start(ByteBuffer buffer, int offset, int sampleSize, int limit, long latestNs) {
        bytes = buffer;
        at = offset;
        size = sampleSize;
        end = limit;
        lastNs = latestNs;
    }

    /** Moves to the next repeat, if there is one. */
    public boolean next() {
        int next = at + size;
        byte[] all = bytes.array();
        if (next > end - size
                || bytes.getLong(next + TIME) > lastNs
                || !Arrays.equals(all, at, at + TIME, all, next, next + TIME)
                || !Arrays.equals(all, at + AFTER_TIME, next, all, next + AFTER_TIME, next + size)) {
            return false;
        }
        at = next;
        return true;
    }

    /** The present sample's own time. */
    public long timeNs() {
        return bytes.getLong(at + TIME);
    }

    int offset() {
        return at;
    }
}
