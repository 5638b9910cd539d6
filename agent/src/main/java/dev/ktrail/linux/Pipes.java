package dev.ktrail.linux;

import dev.ktrail.ffi.Syscalls;
import dev.ktrail.ffi.generated.Native;
import dev.ktrail.ffi.generated.pollfd;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/** What Java cannot ask of a pipe without writing to it. */
public final class Pipes {
    private Pipes() {}

    /** For a write end. Asked for no event, poll reports only the error of a pipe that nobody can read. */
    public static boolean hasNoReader(int descriptor) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment entry = arena.allocate(pollfd.layout());
            entry.set(ValueLayout.JAVA_INT, pollfd.fd$offset(), descriptor);
            return Syscalls.call(Native.SYS_poll(), entry.address(), 1, 0) > 0;
        }
    }
}
