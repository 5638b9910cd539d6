package dev.ktrail.cli.record;

import dev.ktrail.cli.terminal.Terminal;
import dev.ktrail.daemon.LossyOutput;
import dev.ktrail.decode.Context;
import dev.ktrail.decode.Listener;
import dev.ktrail.model.hooks.KernelModel;
import dev.ktrail.output.Out;
import dev.ktrail.output.OutputFormat;
import dev.ktrail.output.hooks.Severity;
import dev.ktrail.output.hooks.TimelinePrinter;
import dev.ktrail.output.records.HitPrinter;

/** Where and how a recorder prints changes and hits: on stdout, unless a command has that to itself. */
final class LiveOutput implements HitPrinter.Reader {
    /** A hit waits for a reader that is behind until it is this old. That carries a burst, and bounds the model's lag. */
    private static final long MAX_HIT_AGE_NS = 2_000_000_000;

    /** What is waiting is shown late, and holds up the exit. */
    private static final int TERMINAL_BACKLOG_BYTES = 32 << 10;

    private final RecordConsole console;
    private final OutputFormat format;
    private final LossyOutput target;
    private final boolean journal;
    private final boolean colour;
    private final int backlogBytes;

    LiveOutput(RecordConsole console, OutputFormat format, boolean besideCommand) {
        this.console = console;
        this.format = format;
        target = besideCommand ? console.stderr() : console.stdout();
        journal = besideCommand ? Terminal.stderrIsJournal() : Terminal.stdoutIsJournal();
        colour = !besideCommand && Terminal.colour();
        boolean terminal = besideCommand ? Terminal.stderrIsTerminal() : Terminal.stdoutIsTerminal();
        // The other half stays free for changes and diagnostics.
        backlogBytes = terminal ? TERMINAL_BACKLOG_BYTES : target.capacity() / 2;
    }

    void printChanges(LiveTimeline timeline, KernelModel model) {
        Out out = new Out(target.lines(""));
        timeline.print(
                model,
                out,
                journal ? TimelinePrinter.forJournal(out, format) : new TimelinePrinter(out, format, colour, false),
                console);
    }

    Listener hitPrinter(Context context, boolean besideChanges) {
        Out out = new Out(target.lines(journal ? Severity.INFO.journalPrefix() : ""));
        return new HitPrinter(context, format, out, this, besideChanges);
    }

    @Override
    public boolean takes(long monoNs) {
        return target.awaitBacklog(backlogBytes, monoNs + MAX_HIT_AGE_NS);
    }

    @Override
    public void missed(long hits) {
        console.warn(hits + " hits were dropped from the output, which fell behind; `ktrail decode` shows all that were"
                + " recorded");
    }
}
