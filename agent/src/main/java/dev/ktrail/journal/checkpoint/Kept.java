package dev.ktrail.journal.checkpoint;

import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.perf.PerfRecord;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/** A fact or a copy of a record that a checkpoint may repeat. It sorts as a decoder would order it. */
final class Kept implements Comparable<Kept> {
    private static final byte[] NO_BYTES = new byte[0];

    final long timeNs;
    final int cpu;
    final byte[] bytes;
    final @Nullable Fact fact;

    /** For a record, who its thread was at the time. */
    @Nullable
    Kept identity;

    /** Whether it comes from an earlier checkpoint, which may have left out what went before it. */
    boolean repeated;

    private final long arrival;

    private Kept(long timeNs, int cpu, long arrival, byte[] bytes, @Nullable Fact fact) {
        this.timeNs = timeNs;
        this.cpu = cpu;
        this.arrival = arrival;
        this.bytes = bytes;
        this.fact = fact;
    }

    static Kept record(long timeNs, int cpu, long arrival, byte[] bytes) {
        return new Kept(timeNs, cpu, arrival, bytes, null);
    }

    static Kept fact(long timeNs, long arrival, Fact fact) {
        return new Kept(timeNs, Integer.MIN_VALUE, arrival, NO_BYTES, fact);
    }

    PerfRecord view() {
        PerfRecord record = new PerfRecord();
        record.moveTo(ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN), 0);
        return record;
    }

    @Override
    public int compareTo(Kept other) {
        if (timeNs != other.timeNs) {
            return Long.compare(timeNs, other.timeNs);
        }
        return cpu != other.cpu ? Integer.compare(cpu, other.cpu) : Long.compare(arrival, other.arrival);
    }
}
