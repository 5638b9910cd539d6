package dev.ktrail.linux;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ktrail.ffi.Syscalls;
import dev.ktrail.ffi.generated.Native;
import dev.ktrail.ffi.generated.__sigset_t;
import dev.ktrail.ffi.generated.posix_spawn_file_actions_t;
import dev.ktrail.ffi.generated.posix_spawnattr_t;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.BitSet;
import java.util.List;

/**
 * A process started straight from the calling thread, whose inheritable perf events it therefore gets. Java's own
 * launcher goes through a helper program, whose exec would enable them too early.
 */
public final class ChildProcess {
    /** Signals 32 and 33, which glibc leaves ignored in a spawned process unless it is told otherwise. */
    private static final long LIBC_SIGNALS = 3L << 31;

    /** Covers descriptors that other threads open between the listing and the spawn. */
    private static final int SPARE_DESCRIPTORS = 64;

    private static final int KILLED_BY_SIGNAL = 128;

    private final int pid;
    private volatile boolean reaped;

    private ChildProcess(int pid) {
        this.pid = pid;
    }

    /** Starts {@code program} with no signal blocked, and no descriptor but 0, 1, 2 and {@code passedOn}. */
    public static ChildProcess spawn(String program, List<byte[]> arguments, List<byte[]> environment, BitSet passedOn)
            throws ErrnoException {
        // While it is ignored, the kernel discards the exit status.
        Signal.CHLD.stopIgnoring();
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment attributes = posix_spawnattr_t.allocate(arena);
            MemorySegment actions = posix_spawn_file_actions_t.allocate(arena);
            check(Native.posix_spawnattr_init(attributes));
            check(Native.posix_spawn_file_actions_init(actions));
            try {
                resetSignals(arena, attributes);
                closeDescriptors(actions, passedOn);
                MemorySegment pid = arena.allocate(JAVA_INT);
                check(Native.posix_spawnp(
                        pid,
                        arena.allocateFrom(program),
                        actions,
                        attributes,
                        strings(arena, arguments),
                        strings(arena, environment)));
                return new ChildProcess(pid.get(JAVA_INT, 0));
            } finally {
                Native.posix_spawn_file_actions_destroy(actions);
                Native.posix_spawnattr_destroy(attributes);
            }
        }
    }

    private static void resetSignals(Arena arena, MemorySegment attributes) throws ErrnoException {
        MemorySegment signals = __sigset_t.allocate(arena);
        check(Native.posix_spawnattr_setsigmask(attributes, signals));
        signals.set(JAVA_LONG, 0, LIBC_SIGNALS);
        check(Native.posix_spawnattr_setsigdefault(attributes, signals));
        int flags = Native.POSIX_SPAWN_SETSIGMASK() | Native.POSIX_SPAWN_SETSIGDEF();
        check(Native.posix_spawnattr_setflags(attributes, (short) flags));
    }

    /** The JVM opens files without close-on-exec. Closing a number that is not open is no error to posix_spawn. */
    private static void closeDescriptors(MemorySegment actions, BitSet passedOn) throws ErrnoException {
        int highest = 0;
        for (int descriptor : Proc.ownDescriptors()) {
            highest = Math.max(highest, descriptor);
        }
        long end = Math.min(highest + SPARE_DESCRIPTORS, ResourceLimit.OPEN_FILES.soft());
        for (int descriptor = 3; descriptor < end; descriptor++) {
            if (!passedOn.get(descriptor)) {
                check(Native.posix_spawn_file_actions_addclose(actions, descriptor));
            }
        }
    }

    private static MemorySegment strings(Arena arena, List<byte[]> strings) {
        MemorySegment pointers = arena.allocate(ADDRESS, strings.size() + 1);
        for (int i = 0; i < strings.size(); i++) {
            byte[] string = strings.get(i);
            pointers.setAtIndex(ADDRESS, i, arena.allocate(string.length + 1).copyFrom(MemorySegment.ofArray(string)));
        }
        return pointers;
    }

    private static void check(int errno) throws ErrnoException {
        ErrnoException.check("posix_spawn", -errno);
    }

    public int pid() {
        return pid;
    }

    public void signal(Signal signal) {
        if (!reaped) {
            signal.send(pid);
        }
    }

    /** Waits for the end, and returns the status as a shell does: 128 + N for a death by signal N. */
    public int await() throws ErrnoException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment word = arena.allocate(JAVA_INT);
            long result = Syscalls.call(Native.SYS_wait4(), pid, word.address(), 0);
            reaped = true;
            ErrnoException.check("wait4", result);
            int status = word.get(JAVA_INT, 0);
            int signal = status & 0x7f;
            return signal == 0 ? status >> 8 & 0xff : KILLED_BY_SIGNAL + signal;
        }
    }
}
