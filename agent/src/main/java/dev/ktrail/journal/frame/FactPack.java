package dev.ktrail.journal.frame;

import dev.ktrail.format.DamagedException;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;

/** The payload of a frame of facts: for each, {@code s64 time | u32 length | JSON}. */
public final class FactPack {
    public static final int MAX_FACTS = 4096;

    private static final int PREFIX_BYTES = Long.BYTES + Integer.BYTES;

    private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    private long firstNs = Long.MAX_VALUE;
    private long lastNs = Long.MIN_VALUE;
    private int count;

    /** One fact, not yet parsed. */
    public record Entry(long timeNs, byte[] json) {}

    public FactPack add(long timeNs, byte[] json) {
        ByteBuffer prefix = ByteBuffer.allocate(PREFIX_BYTES).order(ByteOrder.LITTLE_ENDIAN);
        bytes.writeBytes(prefix.putLong(timeNs).putInt(json.length).array());
        bytes.writeBytes(json);
        firstNs = Math.min(firstNs, timeNs);
        lastNs = Math.max(lastNs, timeNs);
        count++;
        return this;
    }

    public int count() {
        return count;
    }

    public int size() {
        return bytes.size();
    }

    public Frame.Header header(int flags, int sequence) {
        return new Frame.Header(Frame.FACTS, flags, sequence, -1, firstNs, lastNs, count);
    }

    public ByteBuffer payload() {
        return ByteBuffer.wrap(bytes.toByteArray());
    }

    /** Splits a little-endian payload, or throws a {@link DamagedException}. */
    public static List<Entry> split(ByteBuffer payload) {
        List<Entry> entries = new ArrayList<>();
        for (int at = 0; at < payload.limit(); ) {
            int room = payload.limit() - at - PREFIX_BYTES;
            int length = room < 0 ? -1 : payload.getInt(at + Long.BYTES);
            if (length < 0 || length > room || entries.size() == MAX_FACTS) {
                throw new DamagedException("a batch's facts are malformed");
            }
            byte[] json = new byte[length];
            payload.get(at + PREFIX_BYTES, json);
            entries.add(new Entry(payload.getLong(at), json));
            at += PREFIX_BYTES + length;
        }
        return entries;
    }
}
