package dev.ktrail.cli.record;

import dev.ktrail.cli.terminal.ExitStatus;
import dev.ktrail.daemon.Recorder;
import dev.ktrail.linux.Proc;
import dev.ktrail.linux.Self;
import dev.ktrail.linux.Signal;
import dev.ktrail.worker.Role;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What signals mean to {@code record}. */
final class RecordSignals {
    /** How long a stop may take before a second signal ends the process without it. */
    private static final long PATIENCE_NS = TimeUnit.SECONDS.toNanos(10);

    private final Recorder recorder;
    private final Consumer<String> log;
    private final AtomicLong stopAskedNs = new AtomicLong();
    private volatile int failure = ExitStatus.FAILED;

    RecordSignals(Recorder recorder, Consumer<String> log) {
        this.recorder = recorder;
        this.log = log;
    }

    /** With a command, signals are its business. One that the caller had ignored, as nohup does, stays so for both. */
    void forwardToCommand() {
        failure = ExitStatus.RECORDER_FAILED;
        // A child would otherwise inherit an ignored INT.
        Signal.INT.stopIgnoring();
        GroupWitness group = new GroupWitness();
        Signal.INT.handle(() -> {
            // Ctrl-C reaches the whole foreground group, and many programs take a second one as "quit at once".
            if (!group.interruptReachedCommand()) {
                end(Signal.INT);
            }
        });
        Signal.TERM.handle(() -> end(Signal.TERM));
        for (Signal signal : new Signal[] {Signal.HUP, Signal.USR1}) {
            if (!signal.ignored()) {
                signal.handle(() -> recorder.signal(signal));
            }
        }
    }

    /** Stops on INT and TERM. HUP runs {@code reload}; without one, it stops only if the terminal has really gone. */
    void controlDaemon(@Nullable Runnable reload) {
        Signal.INT.handle(() -> end(Signal.INT));
        Signal.TERM.handle(() -> end(Signal.TERM));
        if (reload != null) {
            Signal.HUP.handle(reload);
        } else if (!Signal.HUP.ignored()) {
            boolean hadTerminal = hasTerminal();
            Signal.HUP.handle(() -> {
                if (hadTerminal && !hasTerminal()) {
                    end(Signal.HUP);
                } else {
                    log.accept("SIGHUP: there is nothing to reload without --config");
                }
            });
        }
    }

    private void end(Signal signal) {
        long nowNs = System.nanoTime();
        recorder.signal(signal);
        boolean unheard = !recorder.status().workers().getOrDefault(Role.CONTROL, true);
        if ((recorder.stopReason() != null || unheard)
                && !stopAskedNs.compareAndSet(0, nowNs)
                && nowNs - stopAskedNs.get() > PATIENCE_NS) {
            // The disk hangs, or a lock in the kernel. A recording is made to survive this.
            Runtime.getRuntime().halt(failure);
        }
    }

    private static boolean hasTerminal() {
        Proc.Stat self = Proc.stat(Self.pid(), Self.pid());
        return self != null && self.foregroundGroup() != -1;
    }
}
