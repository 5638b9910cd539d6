package dev.ktrail.cli.record;

import dev.ktrail.cli.terminal.Terminal;
import dev.ktrail.daemon.LossyOutput;
import dev.ktrail.output.hooks.Severity;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import org.jspecify.annotations.Nullable;

/** Stdout and stderr for a recorder, which must never wait for whoever reads them. */
final class RecordConsole {
    private static final int RESULT_BYTES = 4 << 20;
    private static final int DIAGNOSTIC_BYTES = 1 << 20;

    private final boolean journal = Terminal.stderrIsJournal();
    private final LossyOutput stderr =
            new LossyOutput("ktrail-stderr", new FileOutputStream(FileDescriptor.err), DIAGNOSTIC_BYTES, this::dropped);
    private @Nullable LossyOutput stdout;

    LossyOutput stdout() {
        if (stdout == null) {
            stdout = new LossyOutput(
                    "ktrail-stdout", new FileOutputStream(FileDescriptor.out), RESULT_BYTES, this::dropped);
        }
        return stdout;
    }

    LossyOutput stderr() {
        return stderr;
    }

    void say(String message) {
        say(Severity.INFO, message);
    }

    void warn(String message) {
        say(Severity.WARNING, message);
    }

    void say(Severity severity, String message) {
        stderr.print(Terminal.diagnostic(severity, message, journal));
    }

    private void dropped(long lines) {
        warn(
                lines
                        + " lines of output were dropped because their reader fell behind; `ktrail timeline` and `ktrail decode` show them all");
    }

    /** Gives the reader of stderr a moment, so that what was said comes before a command's own output. */
    void flushDiagnostics() {
        stderr.awaitReader();
    }

    /** Waits for the readers for as long as they keep reading. */
    void finish() {
        if (stdout != null) {
            stdout.close();
        }
        stderr.close();
    }
}
