package dev.ktrail.journal.segment;

import dev.ktrail.journal.frame.Frame;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * The times that a segment covers, its checkpoint aside. An offset is wall-clock minus monotonic time, and changes when
 * the wall clock steps.
 */
public record Extent(long firstNs, long lastNs, long minWallNs, long maxWallNs, long minOffsetNs, long maxOffsetNs) {

    static final int PAYLOAD_BYTES = 4 * Long.BYTES;

    /** Reads an end frame, whose payload is too short ever to be compressed. */
    static Extent of(Frame end) {
        ByteBuffer bytes = end.bytes();
        int at = Frame.HEADER_BYTES;
        return new Extent(
                end.firstNs(),
                end.lastNs(),
                bytes.getLong(at),
                bytes.getLong(at + 8),
                bytes.getLong(at + 16),
                bytes.getLong(at + 24));
    }

    /** False if damage took every clock reading. */
    public boolean dated() {
        return minOffsetNs <= maxOffsetNs;
    }

    /** The payload of an end frame. */
    public ByteBuffer payload() {
        ByteBuffer bytes = ByteBuffer.allocate(PAYLOAD_BYTES).order(ByteOrder.LITTLE_ENDIAN);
        return bytes.putLong(minWallNs)
                .putLong(maxWallNs)
                .putLong(minOffsetNs)
                .putLong(maxOffsetNs)
                .flip();
    }
}
