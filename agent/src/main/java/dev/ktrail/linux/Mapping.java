package dev.ktrail.linux;

import dev.ktrail.ffi.Syscalls;
import dev.ktrail.ffi.generated.Native;
import dev.ktrail.format.Page;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** A writable memory mapping. Access after {@link #close} throws instead of crashing the JVM. */
public final class Mapping implements AutoCloseable {

    private final Arena arena = Arena.ofShared();
    private final MemorySegment memory;

    private Mapping(int bytes, int flags, int descriptor) throws ErrnoException {
        int protection = Native.PROT_READ() | Native.PROT_WRITE();
        long address = ErrnoException.check(
                "mmap", Syscalls.call(Native.SYS_mmap(), 0, bytes, protection, flags, descriptor, 0));
        memory = MemorySegment.ofAddress(address).reinterpret(bytes, arena, null);
    }

    /** Zeroed memory that, unlike a direct buffer, costs nothing until it is touched. */
    public static Mapping anonymous(int bytes) throws ErrnoException {
        return new Mapping(bytes, Native.MAP_PRIVATE() | Native.MAP_ANONYMOUS() | Native.MAP_NORESERVE(), -1);
    }

    /** An event's control page and ring. {@code dataBytes} is a power of two and at least a page. */
    public static Mapping ringOf(PerfEvent event, int dataBytes) throws ErrnoException {
        return new Mapping(
                Page.BYTES + dataBytes, Native.MAP_SHARED(), event.descriptor().number());
    }

    /** A new little-endian view of the whole mapping. */
    public ByteBuffer buffer() {
        return memory.asByteBuffer().order(ByteOrder.LITTLE_ENDIAN);
    }

    /** Gives the pages of an anonymous mapping back to the kernel, from a page-aligned offset to its end. */
    public void discardFrom(int offset) {
        MemorySegment rest = memory.asSlice(offset);
        Syscalls.call(Native.SYS_madvise(), rest.address(), rest.byteSize(), Native.MADV_DONTNEED());
    }

    @Override
    public void close() {
        if (arena.scope().isAlive()) {
            arena.close();
            Syscalls.call(Native.SYS_munmap(), memory.address(), memory.byteSize(), 0);
        }
    }
}
