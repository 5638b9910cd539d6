package dev.ktrail.linux;

import dev.ktrail.ffi.Syscalls;
import dev.ktrail.ffi.generated.Native;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.HexFormat;

/**
 * An eventfd, and a signal handler that adds one to it. Both last as long as the process.
 *
 * <p>The JVM's own handler queues every arrival, starts a thread for each, and serves the lowest number first, so a
 * storm of HUP starves TERM. signalfd needs a mask that the JVM's threads do not keep, and Java code cannot run in a
 * handler. Hence these few instructions.
 */
final class SignalCounter {
    /** In libc's spelling, by which debuggers know a signal frame. */
    private static final String RESTORER = "48c7c00f000000" // mov $SYS_rt_sigreturn,%rax
            + "0f05"; // syscall

    private final Descriptor counter;
    private final long code;
    private final MemorySegment count = Arena.global().allocate(ValueLayout.JAVA_LONG);

    SignalCounter() throws ErrnoException {
        counter = Descriptor.adopt("eventfd", Syscalls.call(Native.SYS_eventfd2(), 0, Native.EFD_CLOEXEC(), 0));
        byte[] bytes = HexFormat.of().parseHex(RESTORER + addOneTo(counter.number()));
        // The same kind of memory as the JVM's code cache, so any policy that lets the JVM run allows it.
        int protection = Native.PROT_READ() | Native.PROT_WRITE() | Native.PROT_EXEC();
        int flags = Native.MAP_PRIVATE() | Native.MAP_ANONYMOUS();
        code = ErrnoException.check(
                "mmap", Syscalls.call(Native.SYS_mmap(), 0, bytes.length, protection, flags, -1, 0));
        MemorySegment.ofAddress(code).reinterpret(bytes.length).copyFrom(MemorySegment.ofArray(bytes));
    }

    private static String addOneTo(int eventfd) {
        return "6a01" // push $1
                + "4889e6" // mov %rsp,%rsi
                + "ba08000000" // mov $8,%edx
                + ("bf" + HexFormat.of().toHexDigits(Integer.reverseBytes(eventfd))) // mov $eventfd,%edi
                + "b801000000" // mov $SYS_write,%eax
                + "0f05" // syscall
                + "58" // pop %rax
                + "c3"; // ret
    }

    long restorer() {
        return code;
    }

    long handler() {
        return code + RESTORER.length() / 2;
    }

    /** Waits until the handler has run since the last call, however often. False if the eventfd is gone. */
    boolean await() {
        return Syscalls.call(Native.SYS_read(), counter.number(), count.address(), Long.BYTES) == Long.BYTES;
    }
}
