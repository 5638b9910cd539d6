package dev.ktrail.capture;

import dev.ktrail.format.RecordStream;
import dev.ktrail.format.perf.RecordBytes;
import dev.ktrail.linux.PerfRing;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.concurrent.atomic.AtomicLong;

/** The kernel's side of a ring, after kernel/events/ring_buffer.c, with the offsets of linux/perf_event.h. */
final class FakeRing {
    /** The id in the trailers that {@link RecordBytes} writes. */
    static final long ID = 1;

    private static final int DATA_HEAD = 1024;
    private static final int DATA_TAIL = 1032;
    private static final int DATA = 4096;
    private static final int LOST_BYTES = 48;

    final Ring ring;
    private final ByteBuffer memory;
    private final int capacity;
    private long head;
    private final AtomicLong lost = new AtomicLong();
    private long unannounced;

    FakeRing(RecordStream stream, int cpu, int capacity, long start, boolean countsLoss) {
        this.capacity = capacity;
        memory = ByteBuffer.allocateDirect(DATA + capacity).order(ByteOrder.LITTLE_ENDIAN);
        head = start;
        memory.putLong(DATA_HEAD, start).putLong(DATA_TAIL, start);
        ring = new Ring(stream, cpu, new PerfRing(memory), countsLoss);
    }

    long lost() {
        return lost.get();
    }

    /** Returns whether it fitted. After a loss, the next record that fits is preceded by a LOST record. */
    boolean write(byte[] record) {
        VarHandle.acquireFence();
        int needed = record.length + (unannounced == 0 ? 0 : LOST_BYTES);
        if (head - memory.getLong(DATA_TAIL) + needed >= capacity) {
            lost.incrementAndGet();
            unannounced++;
            return false;
        }
        if (unannounced > 0) {
            append(new RecordBytes(2, 0)
                    .u64(ID, unannounced)
                    .trailer(0, 0, System.nanoTime())
                    .build());
            unannounced = 0;
        }
        append(record);
        VarHandle.releaseFence();
        memory.putLong(DATA_HEAD, head);
        return true;
    }

    long head() {
        return head;
    }

    private void append(byte[] bytes) {
        int start = (int) Long.remainderUnsigned(head, capacity);
        int first = Math.min(bytes.length, capacity - start);
        memory.put(DATA + start, bytes, 0, first).put(DATA, bytes, first, bytes.length - first);
        head += bytes.length;
    }
}
