package dev.ktrail.cli;

import dev.ktrail.daemon.CommandException;
import dev.ktrail.daemon.Recorder;
import dev.ktrail.daemon.Settings;
import dev.ktrail.daemon.Status;
import dev.ktrail.daemon.config.Config;
import dev.ktrail.daemon.probes.ProbeStatus;
import dev.ktrail.format.KtrailException;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.Units;
import dev.ktrail.format.UsageException;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.linux.Inheritance;
import java.io.UncheckedIOException;
import java.util.BitSet;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** {@code ktrail record}: the daemon and the ad-hoc recorder. */
@Command(
        description = "Records kernel changes and probe hits, and prints the changes as they happen.",
        showEndOfOptionsDelimiterInUsageHelp = true,
        footer =
                "%nWith a command, the exit status is the command's: 125 if ktrail failed, 126 or 127 if it cannot be run.")
final class RecordCommand implements Callable<Integer> {
    @Spec
    private CommandSpec spec;

    @Mixin
    private RecordOptions options = new RecordOptions();

    @Override
    public Integer call() throws InterruptedException {
        BitSet inherited = options.hasCommand() ? Inheritance.descriptors() : new BitSet();
        Config config = Config.NONE;
        Settings settings = options.settings(spec.commandLine().getParseResult(), config);
        RecordConsole console = new RecordConsole();
        try {
            return record(settings, config, inherited, console);
        } catch (KtrailException | UncheckedIOException e) {
            console.say(String.valueOf(e.getMessage()));
            return statusOf(e);
        } finally {
            console.finish();
        }
    }

    private int record(Settings settings, Config config, BitSet inherited, RecordConsole console)
            throws InterruptedException {
        Recorder recorder = new Recorder(settings, Version.number(), console::say);
        RecordSignals signals = new RecordSignals(recorder, console::say);
        if (options.hasCommand()) {
            signals.forwardToCommand();
        } else {
            signals.controlDaemon(null);
        }
        int status = recorder.run(inherited, console::flushDiagnostics);
        Status last = recorder.status();
        if (!options.quiet(config) || lost(last) > 0) {
            console.say("stopped (" + recorder.stopReason() + "): " + summary(last));
        }
        return status;
    }

    private int statusOf(RuntimeException failure) {
        if (failure instanceof CommandException unrunnable) {
            return unrunnable.status();
        }
        if (failure instanceof UsageException) {
            return ExitStatus.USAGE;
        }
        return options.hasCommand() ? ExitStatus.RECORDER_FAILED : ExitStatus.FAILED;
    }

    private static String summary(Status status) {
        long hits = 0;
        for (ProbeStatus probe : status.probes()) {
            hits += probe.hits();
        }
        Map<String, Long> records = status.records();
        boolean overflowed =
                status.lost().getOrDefault(new Status.Loss(RecordStream.SAMPLES, Gap.Reason.RING_FULL), 0L) > 0;
        return (status.probes().isEmpty() ? "" : hits + " hits, ") + records.get("text_poke") + " pokes, "
                + records.get("ksymbol") + " ksymbols, " + lost(status) + " records lost"
                + (overflowed ? " (a larger --ring-size would help)" : "") + ", "
                + Units.formatSize(status.journalBytes()) + " on disk";
    }

    private static long lost(Status status) {
        long lost = 0;
        for (long count : status.lost().values()) {
            lost += count;
        }
        return lost;
    }
}
