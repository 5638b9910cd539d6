package dev.ktrail.linux;

import dev.ktrail.ffi.Syscalls;
import dev.ktrail.ffi.generated.Native;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/** The signals that ktrail acts on or forwards. */
public enum Signal {
    HUP(Native.SIGHUP()),
    INT(Native.SIGINT()),
    USR1(Native.SIGUSR1()),
    TERM(Native.SIGTERM()),
    CHLD(Native.SIGCHLD());

    // The kernel's struct sigaction, which is not libc's: handler, flags, restorer and an 8-byte mask.
    private static final int ACTION_WORDS = 4;
    private static final long SIG_DFL = 0;
    private static final long SIG_IGN = 1;
    private static final long SA_RESTORER = 0x04000000;
    private static final long SA_RESTART = 0x10000000;

    private final int number;

    Signal(int number) {
        this.number = number;
    }

    /** Whether whoever started this process had it ignored, as nohup does with HUP and a shell's {@code &} with INT. */
    public boolean ignored() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment action = arena.allocate(ValueLayout.JAVA_LONG, ACTION_WORDS);
            Syscalls.call(Native.SYS_rt_sigaction(), number, 0, action.address(), Long.BYTES, 0, 0);
            return action.get(ValueLayout.JAVA_LONG, 0) == SIG_IGN;
        }
    }

    /**
     * Runs {@code action} after the signal arrives, even if it was ignored until now, on a thread that this signal has
     * to itself. Arrivals during a run, however many, make one more run. Call it once for a signal.
     */
    public void handle(Runnable action) {
        try {
            SignalCounter arrivals = new SignalCounter();
            ErrnoException.check(
                    "sigaction", setAction(arrivals.handler(), SA_RESTART | SA_RESTORER, arrivals.restorer()));
            Thread.ofPlatform().name("ktrail-SIG" + name()).daemon().start(() -> serve(arrivals, action));
        } catch (ErrnoException e) {
            throw new UncheckedIOException("cannot handle SIG" + name() + ": " + e.getMessage(), e);
        }
    }

    private static void serve(SignalCounter arrivals, Runnable action) {
        while (arrivals.await()) {
            try {
                action.run();
            } catch (RuntimeException | Error e) {
                // Without this thread, the process would be deaf to the signal.
                Thread self = Thread.currentThread();
                self.getUncaughtExceptionHandler().uncaughtException(self, e);
            }
        }
    }

    /** Gives an ignored signal its default action back. */
    public void stopIgnoring() {
        if (ignored()) {
            setAction(SIG_DFL, 0, 0);
        }
    }

    private long setAction(long handler, long flags, long restorer) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment action = arena.allocateFrom(ValueLayout.JAVA_LONG, handler, flags, restorer, 0);
            return Syscalls.call(Native.SYS_rt_sigaction(), number, action.address(), 0, Long.BYTES, 0, 0);
        }
    }

    void send(int pid) {
        Syscalls.call(Native.SYS_kill(), pid, number, 0);
    }
}
