package dev.ktrail.linux;

import dev.ktrail.ffi.Syscalls;
import dev.ktrail.ffi.generated.Native;
import java.lang.foreign.Arena;

/** A memfd: a file that needs no mount, and goes with its last descriptor or mapping. */
public final class MemoryFile {
    private MemoryFile() {}

    /** The name only shows in /proc. */
    public static Descriptor create(String name) throws ErrnoException {
        try (Arena arena = Arena.ofConfined()) {
            long address = arena.allocateFrom(name).address();
            return Descriptor.adopt(
                    "memfd_create", Syscalls.call(Native.SYS_memfd_create(), address, Native.MFD_CLOEXEC(), 0));
        }
    }
}
