package dev.ktrail.linux;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import dev.ktrail.ffi.Syscalls;
import dev.ktrail.ffi.generated.Native;
import dev.ktrail.ffi.generated.pollfd;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;

/** Sleeps until a watched descriptor is readable. One thread watches and waits; any thread may {@link #wake} it. */
public final class Poller implements AutoCloseable {
    private static final long ENTRY = pollfd.sizeof();

    private final Descriptor wakeUp;
    private final MemorySegment one = Arena.ofAuto().allocateFrom(JAVA_LONG, 1);
    private final MemorySegment drained = Arena.ofAuto().allocate(JAVA_LONG);
    private MemorySegment entries = MemorySegment.NULL;

    public Poller() throws ErrnoException {
        int flags = Native.EFD_CLOEXEC() | Native.EFD_NONBLOCK();
        wakeUp = Descriptor.adopt("eventfd", Syscalls.call(Native.SYS_eventfd2(), 0, flags, 0));
        watch(List.of());
    }

    /** Replaces the watched set. */
    public void watch(List<Descriptor> descriptors) {
        entries = Arena.ofAuto().allocate(pollfd.layout(), descriptors.size() + 1);
        for (int i = 0; i <= descriptors.size(); i++) {
            Descriptor descriptor = i == 0 ? wakeUp : descriptors.get(i - 1);
            entries.set(JAVA_INT, i * ENTRY + pollfd.fd$offset(), descriptor.number());
            entries.set(JAVA_SHORT, i * ENTRY + pollfd.events$offset(), (short) Native.POLLIN());
        }
    }

    /**
     * Returns on readiness, a wake-up, a signal or the timeout; the caller looks at its sources in any case.
     *
     * @param ignoredLast how many descriptors at the end of the watched set to leave out this time
     */
    public void await(int timeoutMillis, int ignoredLast) throws ErrnoException {
        long count = entries.byteSize() / ENTRY - ignoredLast;
        long ready = Syscalls.callOnce(Native.SYS_poll(), entries.address(), count, timeoutMillis, 0, 0, 0);
        if (ready == 0 || ready == -Native.EINTR()) {
            return;
        }
        ErrnoException.check("poll", ready);
        if (revents(0) != 0) {
            Syscalls.call(Native.SYS_read(), wakeUp.number(), drained.address(), Long.BYTES);
        }
        for (int i = 1; i < count; i++) {
            // An event whose task has exited hangs up for good, and would turn every wait into a spin.
            if ((revents(i) & Native.POLLHUP()) != 0) {
                entries.set(JAVA_INT, i * ENTRY + pollfd.fd$offset(), -1);
            }
        }
    }

    private int revents(int index) {
        return entries.get(JAVA_SHORT, index * ENTRY + pollfd.revents$offset());
    }

    /** Ends the current wait, or else the next one. */
    public synchronized void wake() {
        Syscalls.call(Native.SYS_write(), wakeUp.number(), one.address(), Long.BYTES);
    }

    /** Synchronised with {@link #wake}, which must not write to a number that has been reused. */
    @Override
    public synchronized void close() {
        wakeUp.close();
    }
}
