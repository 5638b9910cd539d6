package dev.ktrail.daemon;

import dev.ktrail.linux.Clocks;
import dev.ktrail.linux.ErrnoException;
import dev.ktrail.linux.Self;
import dev.ktrail.linux.ServiceManager;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Keeps systemd informed, if it started us as {@code Type=notify}. The control thread calls it. */
final class Notifier {
    private final @Nullable String socket = System.getenv("NOTIFY_SOCKET");
    private final Consumer<String> log;
    private final long watchdogPeriodNs = watchdogPeriodNs();
    private long fedNs;
    private boolean complained;

    Notifier(Consumer<String> log) {
        this.log = log;
    }

    /** A quarter of the timeout, which leaves room for a late tick; 0 if there is no watchdog for this process. */
    private static long watchdogPeriodNs() {
        String micros = System.getenv("WATCHDOG_USEC");
        String pid = System.getenv("WATCHDOG_PID");
        boolean ours = pid == null || pid.equals(Integer.toString(Self.pid()));
        return ours && micros != null && micros.matches("\\d{1,15}") ? Long.parseLong(micros) * 250 : 0;
    }

    void ready() {
        send("READY=1");
    }

    void reloading() {
        send("RELOADING=1\nMONOTONIC_USEC=" + TimeUnit.NANOSECONDS.toMicros(Clocks.monotonicNanos()));
    }

    /** Whether the watchdog wants to be fed. */
    boolean isDue() {
        return watchdogPeriodNs > 0 && Clocks.monotonicNanos() - fedNs >= watchdogPeriodNs;
    }

    void alive() {
        if (isDue()) {
            fedNs = Clocks.monotonicNanos();
            send("WATCHDOG=1");
        }
    }

    void stopping() {
        send("STOPPING=1");
    }

    private void send(String message) {
        if (socket == null || socket.isEmpty()) {
            return;
        }
        try {
            ServiceManager.send(socket, message);
        } catch (ErrnoException e) {
            if (!complained) {
                log.accept("cannot notify the service manager at " + socket + ": " + e.getMessage()
                        + "; unset NOTIFY_SOCKET if there is none");
            }
            complained = true;
        }
    }
}
