package dev.ktrail.linux;

import dev.ktrail.ffi.generated.Native;
import java.io.IOException;

/** A failed system call. The message reads {@code perf_event_open: EACCES (Permission denied)}. */
public final class ErrnoException extends IOException {
    private static final long serialVersionUID = 1;

    private final String call;
    private final int number;

    public ErrnoException(String call, int number) {
        this.call = call;
        this.number = number;
    }

    /** Passes on a result of {@code Syscalls}, unless it is {@code -errno}. */
    static long check(String call, long result) throws ErrnoException {
        if (result < 0) {
            throw new ErrnoException(call, (int) -result);
        }
        return result;
    }

    public String call() {
        return call;
    }

    public int number() {
        return number;
    }

    public Errno errno() {
        return Errno.of(number);
    }

    /** Built on demand: feature detection expects failures, and should not pay for linking {@code strerror}. */
    @Override
    public String getMessage() {
        String name = errno() == Errno.OTHER ? "errno " + number : errno().name();
        return call + ": " + name + " (" + Native.strerror(number).getString(0) + ")";
    }
}
