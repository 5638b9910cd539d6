package dev.ktrail.linux;

import dev.ktrail.ffi.Syscalls;
import dev.ktrail.ffi.generated.Native;
import dev.ktrail.ffi.generated.rlimit;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** This process's resource limits. No limit reads as {@link Long#MAX_VALUE}. */
public enum ResourceLimit {
    OPEN_FILES(Native.RLIMIT_NOFILE()),
    LOCKED_BYTES(Native.RLIMIT_MEMLOCK());

    private final int resource;

    ResourceLimit(int resource) {
        this.resource = resource;
    }

    public long soft() throws ErrnoException {
        try (Arena arena = Arena.ofConfined()) {
            return signed(rlimit.rlim_cur(read(arena)));
        }
    }

    public long hard() throws ErrnoException {
        try (Arena arena = Arena.ofConfined()) {
            return signed(rlimit.rlim_max(read(arena)));
        }
    }

    /** Raises the soft limit to {@code wanted}, or as far as the hard limit allows, and returns the new limit. */
    public long raiseTo(long wanted) throws ErrnoException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment limit = read(arena);
            long soft = signed(rlimit.rlim_cur(limit));
            long raised = Math.min(wanted, signed(rlimit.rlim_max(limit)));
            if (raised <= soft) {
                return soft;
            }
            rlimit.rlim_cur(limit, raised);
            prlimit(limit.address(), 0);
            return raised;
        }
    }

    private MemorySegment read(Arena arena) throws ErrnoException {
        MemorySegment limit = rlimit.allocate(arena);
        prlimit(0, limit.address());
        return limit;
    }

    private void prlimit(long newLimit, long oldLimit) throws ErrnoException {
        ErrnoException.check("prlimit", Syscalls.call(Native.SYS_prlimit64(), 0, resource, newLimit, oldLimit, 0, 0));
    }

    private static long signed(long limit) {
        return limit < 0 ? Long.MAX_VALUE : limit;
    }
}
