package dev.ktrail.ffi;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ktrail.ffi.generated.Native;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/**
 * System calls that return their result or, as the kernel does, {@code -errno}.
 *
 * <p>jextract's handles do not capture errno, and the JVM may overwrite it before Java code could look. Linking a
 * handle also spins classes, so one handle to {@code syscall(2)} serves every call. Pointers are passed as addresses:
 * the caller keeps their memory alive. A call allocates nothing.
 */
public final class Syscalls {
    private static final MethodHandle SYSCALL = Linker.nativeLinker()
            .downcallHandle(
                    Native.syscall.address(),
                    FunctionDescriptor.of(
                            JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
                    Linker.Option.firstVariadicArg(1),
                    Linker.Option.captureCallState("errno"));
    private static final long ERRNO_OFFSET =
            Linker.Option.captureStateLayout().byteOffset(MemoryLayout.PathElement.groupElement("errno"));
    private static final ThreadLocal<MemorySegment> CALL_STATE =
            ThreadLocal.withInitial(() -> Arena.ofAuto().allocate(Linker.Option.captureStateLayout()));

    private Syscalls() {}

    /** Makes a call of up to three arguments, again after each EINTR. */
    public static long call(long number, long a, long b, long c) {
        return call(number, a, b, c, 0, 0, 0);
    }

    /** Makes a call of up to six arguments, again after each EINTR. */
    public static long call(long number, long a, long b, long c, long d, long e, long f) {
        long result;
        do {
            result = callOnce(number, a, b, c, d, e, f);
        } while (result == -Native.EINTR());
        return result;
    }

    /** For calls that must not be repeated as they are: {@code close}, and those with a relative timeout. */
    public static long callOnce(long number, long a, long b, long c, long d, long e, long f) {
        MemorySegment state = CALL_STATE.get();
        long result;
        try {
            result = (long) SYSCALL.invokeExact(state, number, a, b, c, d, e, f);
        } catch (RuntimeException | Error unchecked) {
            throw unchecked;
        } catch (Throwable impossible) {
            throw new AssertionError("a downcall threw a checked exception", impossible);
        }
        return result == -1 ? -state.get(JAVA_INT, ERRNO_OFFSET) : result;
    }
}
