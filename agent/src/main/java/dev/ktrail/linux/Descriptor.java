package dev.ktrail.linux;

import dev.ktrail.ffi.Syscalls;
import dev.ktrail.ffi.generated.Native;
import java.lang.foreign.Arena;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;

/** An owned file descriptor. After {@link #close} its number is -1, so a late call fails with EBADF. */
public final class Descriptor implements AutoCloseable {
    private final AtomicInteger number;

    private Descriptor(int number) {
        this.number = new AtomicInteger(number);
    }

    /** Takes ownership of what a system call returned. */
    static Descriptor adopt(String call, long result) throws ErrnoException {
        return new Descriptor((int) ErrnoException.check(call, result));
    }

    public static Descriptor openDirectory(Path directory) throws ErrnoException {
        return open(directory, Native.O_RDONLY() | Native.O_DIRECTORY());
    }

    /** Holds on to a file's inode, whatever later happens to its name. */
    public static Descriptor pin(Path file) throws ErrnoException {
        return open(file, Native.O_PATH());
    }

    private static Descriptor open(Path file, int flags) throws ErrnoException {
        try (Arena arena = Arena.ofConfined()) {
            long path = arena.allocateFrom(file.toString()).address();
            return adopt(
                    "open", Syscalls.call(Native.SYS_openat(), Native.AT_FDCWD(), path, flags | Native.O_CLOEXEC()));
        }
    }

    /** A name by which this process can reach the open file. */
    public String procPath() {
        return "/proc/self/fd/" + number();
    }

    public int number() {
        return number.get();
    }

    @Override
    public void close() {
        int open = number.getAndSet(-1);
        if (open >= 0) {
            // Linux releases the number even when close reports an error, so a retry could hit someone else's.
            Syscalls.callOnce(Native.SYS_close(), open, 0, 0, 0, 0, 0);
        }
    }
}
