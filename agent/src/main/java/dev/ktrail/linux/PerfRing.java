package dev.ktrail.linux;

import dev.ktrail.ffi.generated.perf_event_mmap_page;
import dev.ktrail.format.Page;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;

/**
 * The reader's side of a perf ring: a control page, then a power of two of data bytes. One thread owns it.
 *
 * <p>Positions are the kernel's ever-growing byte counters. The kernel publishes whole records only, and a record may
 * wrap around the end, but its 8-byte header never does.
 */
public final class PerfRing {
    private static final int DATA_HEAD = (int) perf_event_mmap_page.data_head$offset();
    private static final int DATA_TAIL = (int) perf_event_mmap_page.data_tail$offset();
    private static final int DATA = Page.BYTES;

    private final ByteBuffer memory;
    private final LongBuffer data;
    private final int capacity;
    private long tail;

    public PerfRing(ByteBuffer memory) {
        this.memory = memory.order(ByteOrder.LITTLE_ENDIAN);
        capacity = memory.capacity() - DATA;
        if (capacity < Long.BYTES || Integer.bitCount(capacity) != 1) {
            throw new IllegalArgumentException("a ring's size is a power of two: dataBytes=" + capacity);
        }
        data = memory.slice(DATA, capacity).order(ByteOrder.LITTLE_ENDIAN).asLongBuffer();
        tail = memory.getLong(DATA_TAIL);
    }

    public int capacity() {
        return capacity;
    }

    /** The end of what the kernel has published; everything before it may be read. */
    public long head() {
        long head = memory.getLong(DATA_HEAD);
        VarHandle.acquireFence();
        return head;
    }

    public long tail() {
        return tail;
    }

    /** The 8-byte word at an aligned position between tail and head. */
    public long word(long position) {
        return memory.getLong(DATA + ((int) position & (capacity - 1)));
    }

    /** Copies {@code length} bytes from the tail onwards, joining the two halves of a wrapped span. */
    public void copy(int length, ByteBuffer target, int targetOffset) {
        int start = (int) tail & (capacity - 1);
        int first = Math.min(length, capacity - start);
        target.put(targetOffset, memory, DATA + start, first);
        if (first < length) {
            target.put(targetOffset + first, memory, DATA, length - first);
        }
    }

    /** The same for {@code count} 8-byte words. */
    public void copy(int count, long[] target) {
        int start = ((int) tail & (capacity - 1)) / Long.BYTES;
        int first = Math.min(count, data.capacity() - start);
        data.get(start, target, 0, first);
        if (first < count) {
            data.get(0, target, first, count - first);
        }
    }

    /** Gives {@code length} bytes back to the kernel, which may overwrite them at once. */
    public void release(long length) {
        tail += length;
        VarHandle.releaseFence();
        memory.putLong(DATA_TAIL, tail);
    }
}
