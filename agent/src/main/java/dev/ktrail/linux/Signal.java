package dev.ktrail.linux;

import dev.ktrail.ffi.Syscalls;
import dev.ktrail.ffi.generated.Native;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.reflect.Proxy;
import java.util.concurrent.Semaphore;

/** The signals that ktrail acts on or forwards. */
public enum Signal {
    HUP(Native.SIGHUP()),
    INT(Native.SIGINT()),
    USR1(Native.SIGUSR1()),
    TERM(Native.SIGTERM()),
    CHLD(Native.SIGCHLD());

    // The kernel's struct sigaction, which is not libc's: handler, flags, restorer and an 8-byte mask.
    private static final int ACTION_WORDS = 4;
    private static final long SIG_IGN = 1;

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
        Semaphore arrivals = new Semaphore(0);
        onArrival(arrivals::release);
        Thread.ofPlatform().name("ktrail-SIG" + name()).daemon().start(() -> serve(arrivals, action));
    }

    private static void serve(Semaphore arrivals, Runnable action) {
        while (true) {
            arrivals.acquireUninterruptibly();
            arrivals.drainPermits();
            try {
                action.run();
            } catch (RuntimeException | Error e) {
                // Without this thread, the process would be deaf to the signal.
                Thread self = Thread.currentThread();
                self.getUncaughtExceptionHandler().uncaughtException(self, e);
            }
        }
    }

    /** The JVM starts a thread for each arrival, so {@code action} must not block. */
    private void onArrival(Runnable action) {
        // The JVM installs no handler over an ignored signal.
        stopIgnoring();
        // sun.misc.Signal is the JDK's supported way, but naming it draws a javac warning that cannot be suppressed.
        try {
            Class<?> signal = Class.forName("sun.misc.Signal");
            Class<?> handler = Class.forName("sun.misc.SignalHandler");
            Object proxy =
                    Proxy.newProxyInstance(Signal.class.getClassLoader(), new Class<?>[] {handler}, (_, _, _) -> {
                        action.run();
                        return null;
                    });
            signal.getMethod("handle", signal, handler)
                    .invoke(null, signal.getConstructor(String.class).newInstance(name()), proxy);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("cannot handle SIG" + name() + "; is the JVM running with -Xrs?", e);
        }
    }

    /** Gives an ignored signal its default action back. */
    public void stopIgnoring() {
        if (ignored()) {
            try (Arena arena = Arena.ofConfined()) {
                long byDefault =
                        arena.allocate(ValueLayout.JAVA_LONG, ACTION_WORDS).address();
                Syscalls.call(Native.SYS_rt_sigaction(), number, byDefault, 0, Long.BYTES, 0, 0);
            }
        }
    }

    void send(int pid) {
        Syscalls.call(Native.SYS_kill(), pid, number, 0);
    }
}
