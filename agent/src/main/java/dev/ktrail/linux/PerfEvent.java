package dev.ktrail.linux;

import static dev.ktrail.linux.ErrnoException.check;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ktrail.ffi.Syscalls;
import dev.ktrail.ffi.generated.Native;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** One descriptor from {@code perf_event_open}. Closing a probe waits for grace periods: tens of milliseconds. */
public final class PerfEvent implements AutoCloseable {
    /** As a thread id: every task on the CPU. As a CPU: wherever the thread runs. */
    public static final int ANY = -1;

    /** As a thread id: the calling thread. */
    public static final int THIS_THREAD = 0;

    // What read() returns for PerfAttr's read_format: u64 count, u64 time_enabled, and u64 lost if asked for.
    private static final int COUNT = 0;
    private static final int TIME_ENABLED = 1;
    private static final int LOST = 2;
    private static final ThreadLocal<MemorySegment> VALUES =
            ThreadLocal.withInitial(() -> Arena.ofAuto().allocate(JAVA_LONG, 3));

    private final Descriptor descriptor;

    private PerfEvent(Descriptor descriptor) {
        this.descriptor = descriptor;
    }

    public static PerfEvent open(PerfAttr attr, int tid, int cpu) throws ErrnoException {
        return open(attr, tid, cpu, 0);
    }

    /** Opens an event that fires only for the tasks of a cgroup, given as its open directory. */
    public static PerfEvent openInCgroup(PerfAttr attr, Descriptor cgroup, int cpu) throws ErrnoException {
        return open(attr, cgroup.number(), cpu, Native.PERF_FLAG_PID_CGROUP());
    }

    private static PerfEvent open(PerfAttr attr, int target, int cpu, long flags) throws ErrnoException {
        try (Arena arena = Arena.ofConfined()) {
            long result = Syscalls.call(
                    Native.SYS_perf_event_open(),
                    attr.allocate(arena).address(),
                    target,
                    cpu,
                    -1,
                    flags | Native.PERF_FLAG_FD_CLOEXEC(),
                    0);
            return new PerfEvent(Descriptor.adopt("perf_event_open", result));
        }
    }

    public Descriptor descriptor() {
        return descriptor;
    }

    /** The IDENTIFIER in this event's records, and in those of its inherited copies. */
    public long id() throws ErrnoException {
        MemorySegment values = VALUES.get();
        ioctl("PERF_EVENT_IOC_ID", Native.PERF_EVENT_IOC_ID(), values.address());
        return values.get(JAVA_LONG, 0);
    }

    public void enable() throws ErrnoException {
        ioctl("PERF_EVENT_IOC_ENABLE", Native.PERF_EVENT_IOC_ENABLE(), 0);
    }

    public void disable() throws ErrnoException {
        ioctl("PERF_EVENT_IOC_DISABLE", Native.PERF_EVENT_IOC_DISABLE(), 0);
    }

    /** Sends this event's records to the ring of {@code owner}, which is mapped and on the same CPU. */
    public void outputTo(PerfEvent owner) throws ErrnoException {
        ioctl("PERF_EVENT_IOC_SET_OUTPUT", Native.PERF_EVENT_IOC_SET_OUTPUT(), owner.descriptor.number());
    }

    public void setFilter(String filter) throws ErrnoException {
        try (Arena arena = Arena.ofConfined()) {
            long text = arena.allocateFrom(filter).address();
            ioctl("PERF_EVENT_IOC_SET_FILTER", Native.PERF_EVENT_IOC_SET_FILTER(), text);
        }
    }

    /** How often the event has fired. */
    public long count() throws ErrnoException {
        return read(COUNT);
    }

    /** For a CPU-wide event this stops for good when its CPU goes offline. Reading it interrupts that CPU. */
    public long timeEnabledNanos() throws ErrnoException {
        return read(TIME_ENABLED);
    }

    /** Records of this event that found the ring full; always 0 without {@link PerfAttr#countLost}. */
    public long lost() throws ErrnoException {
        return read(LOST);
    }

    private long read(int index) throws ErrnoException {
        MemorySegment values = VALUES.get();
        long bytes = check(
                "read", Syscalls.call(Native.SYS_read(), descriptor.number(), values.address(), values.byteSize()));
        return index < bytes / Long.BYTES ? values.getAtIndex(JAVA_LONG, index) : 0;
    }

    private void ioctl(String name, long request, long argument) throws ErrnoException {
        check(name, Syscalls.call(Native.SYS_ioctl(), descriptor.number(), request, argument));
    }

    @Override
    public void close() {
        descriptor.close();
    }
}
