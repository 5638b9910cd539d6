package dev.ktrail.linux;

import dev.ktrail.ffi.Syscalls;
import dev.ktrail.ffi.generated.Native;
import dev.ktrail.format.Page;
import java.io.ByteArrayOutputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** What /proc/PID/fdinfo says of a BPF link. */
public final class Fdinfo {
    private Fdinfo() {}

    /** From {@code link_type:} on, without the last newline; null if the descriptor is no link. */
    public static @Nullable String ofLink(Path fdinfo) throws ErrnoException {
        try (Arena arena = Arena.ofConfined()) {
            String all = read(arena, fdinfo);
            int start = all.indexOf("link_type:");
            return start < 0 ? null : all.substring(start, all.length() - (all.endsWith("\n") ? 1 : 0));
        }
    }

    /** The same for a descriptor of our own. */
    static @Nullable String ofLink(Descriptor object) throws ErrnoException {
        return ofLink(Path.of("/proc/self/fdinfo/" + object.number()));
    }

    /** Not through {@link Proc#read}, which would make a failure such as EMFILE look like an object that has gone. */
    private static String read(Arena arena, Path fdinfo) throws ErrnoException {
        long path = arena.allocateFrom(fdinfo.toString()).address();
        int flags = Native.O_RDONLY() | Native.O_CLOEXEC();
        try (Descriptor file =
                Descriptor.adopt("open", Syscalls.call(Native.SYS_openat(), Native.AT_FDCWD(), path, flags))) {
            ByteArrayOutputStream all = new ByteArrayOutputStream();
            MemorySegment buffer = arena.allocate(Page.BYTES);
            long length;
            while ((length = Syscalls.call(Native.SYS_read(), file.number(), buffer.address(), buffer.byteSize()))
                    != 0) {
                ErrnoException.check("read", length);
                all.writeBytes(buffer.asSlice(0, length).toArray(Native.C_CHAR));
            }
            return all.toString(StandardCharsets.UTF_8);
        }
    }
}
