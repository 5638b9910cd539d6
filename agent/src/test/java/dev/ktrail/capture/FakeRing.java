package dev.ktrail.capture;

import dev.ktrail.format.RecordStream;
import dev.ktrail.format.perf.RecordBytes;
import dev.ktrail.linux.PerfRing;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** The kernel's side of a ring, after kernel/events/ring_buffer.c, with the offsets of linux/perf_event.h. */
final class FakeRing {
    /** The id in the trailers that {@link RecordBytes} writes. */
    static final long ID = 1;

    private static final int DATA_HEAD = 1024;
    private static final int DATA_TAIL = 1032;
    private static final int DATA = 4096;

    final Ring ring;
    private final ByteBuffer memory;
    private final int capacity;
    private long head;
    private long lost;
    private long unannounced;

    FakeRing(RecordStream stream, int cpu, int capacity, long start, boolean countsLoss) {
        this.capacity = capacity;
        memory = ByteBuffer.allocateDirect(DATA + capacity).order(ByteOrder.LITTLE_ENDIAN);
        head = start;
        memory.putLong(DATA_HEAD, start).putLong(DATA_TAIL, start);
        ring = new Ring(stream, cpu, new PerfRing(memory), countsLoss);
    }

    long lost() {
        return lost;
    }

    /** Returns whether it fitted. After a loss, the next record that fits is preceded by a LOST record. */
    boolean write(byte[] record) {
        byte[] announcement = unannounced == 0
                ? new byte[0]
                : new RecordBytes(2, 0)
                        .u64(ID, unannounced)
                        .trailer(0, 0, System.nanoTime())
                        .build();
        if (head - memory.getLong(DATA_TAIL) + announcement.length + record.length >= capacity) {
            lost++;
            unannounced++;
            return false;
        }
        unannounced = 0;
        append(announcement);
        append(record);
        memory.putLong(DATA_HEAD, head);
        return true;
    }

    private void append(byte[] bytes) {
        for (byte value : bytes) {
            memory.put(DATA + (int) Long.remainderUnsigned(head++, capacity), value);
        }
    }
}
