package dev.ktrail.linux;

import dev.ktrail.ffi.Syscalls;
import dev.ktrail.ffi.generated.Native;
import dev.ktrail.ffi.generated.itimerspec;
import dev.ktrail.ffi.generated.timespec;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.time.Duration;
import java.util.List;

/** Tells when the wall clock is set or the machine resumes, through a timer that never expires and is cancelled then. */
public final class ClockSteps implements AutoCloseable {
    /** {@code TFD_NONBLOCK} and {@code EFD_NONBLOCK} are both {@code O_NONBLOCK}. */
    private final Descriptor timer = Descriptor.adopt(
            "timerfd_create",
            Syscalls.call(
                    Native.SYS_timerfd_create(),
                    Native.CLOCK_REALTIME(),
                    Native.TFD_CLOEXEC() | Native.EFD_NONBLOCK(),
                    0));

    private final Poller poller = new Poller();
    private volatile boolean stopped;

    public ClockSteps() throws ErrnoException {
        ErrnoException.check("timerfd_settime", expireAt(Long.MAX_VALUE));
        poller.watch(List.of(timer));
    }

    /** Waits for a step, or that long; false once {@link #stop} has been called. */
    public boolean await(Duration timeout) throws ErrnoException {
        poller.await((int) timeout.toMillis(), 0);
        return !stopped;
    }

    /** Whether there has been a step since the last call or the construction. */
    public boolean take() throws ErrnoException {
        try (Arena arena = Arena.ofConfined()) {
            long expiries = arena.allocate(ValueLayout.JAVA_LONG).address();
            long result = Syscalls.call(Native.SYS_read(), timer.number(), expiries, Long.BYTES);
            if (result != -Native.ECANCELED() && result != -Native.EAGAIN()) {
                ErrnoException.check("read", result);
            }
            return result == -Native.ECANCELED();
        }
    }

    /** Ends another thread's wait. */
    public void stop() {
        stopped = true;
        poller.wake();
    }

    private long expireAt(long epochSeconds) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment setting = itimerspec.allocate(arena);
            timespec.tv_sec(itimerspec.it_value(setting), epochSeconds);
            int flags = Native.TFD_TIMER_ABSTIME() | Native.TFD_TIMER_CANCEL_ON_SET();
            return Syscalls.call(Native.SYS_timerfd_settime(), timer.number(), flags, setting.address(), 0, 0, 0);
        }
    }

    @Override
    public void close() {
        poller.close();
        timer.close();
    }
}
