package dev.ktrail.worker;

import java.time.Duration;
import java.util.Locale;

/** The recorder's workers, each with its answer to failure. While any is not up, the recorder is not ready. */
public enum Role {
    CONTROL(30, Remedy.RESTART, Remedy.EXIT, "probes, CPUs and reloads are not attended to"),
    DRAIN(8, Remedy.RESTART, Remedy.EXIT, "the rings are not being emptied"),
    DISPATCH(10, Remedy.RESTART, Remedy.EXIT, "records reach neither the store nor the model"),
    STORE(5, Remedy.WAIT, Remedy.EXIT, "the recording is not being written; what does not fit in memory will be a gap"),
    SYNC(30, Remedy.WAIT, Remedy.RESTART, "the recording may not be reaching the disk"),
    MODEL(30, Remedy.RESTART, Remedy.RESTART, "live output and the hook metrics have stopped; the recording goes on"),
    INVENTORY(15, Remedy.WAIT, Remedy.RESTART, "hooks and code are not being checked against the kernel"),
    VERIFY(60, Remedy.WAIT, Remedy.RESTART, "modules, read-only data and BPF code are not being checked"),
    CLOCK(5, Remedy.RESTART, Remedy.RESTART, "times will be off if the wall clock is set");

    /** What the recorder does about a worker that is not up. */
    enum Remedy {
        /** Nothing: it waits for a disk or for a kernel lock, as a new process would have to. */
        WAIT,
        /** It goes on without, and stops feeding the watchdog. */
        RESTART,
        /** It ends the recording, and fails. */
        EXIT
    }

    final Duration patience;
    final Remedy whenStalled;
    final Remedy whenDead;
    private final String consequence;

    /** @param seconds how long a step may take */
    Role(int seconds, Remedy whenStalled, Remedy whenDead, String consequence) {
        this.patience = Duration.ofSeconds(seconds);
        this.whenStalled = whenStalled;
        this.whenDead = whenDead;
        this.consequence = consequence;
    }

    /** The spelling in thread names, messages and metrics. */
    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }

    String consequence() {
        return consequence;
    }
}
