package dev.ktrail.cli.record;

import dev.ktrail.cli.options.FormatOption;
import dev.ktrail.cli.terminal.ExitStatus;
import dev.ktrail.cli.terminal.Version;
import dev.ktrail.daemon.CommandException;
import dev.ktrail.daemon.Recorder;
import dev.ktrail.daemon.Settings;
import dev.ktrail.daemon.Status;
import dev.ktrail.daemon.config.Config;
import dev.ktrail.daemon.config.ConfigFile;
import dev.ktrail.daemon.config.Reloader;
import dev.ktrail.daemon.exporter.Exporter;
import dev.ktrail.daemon.probes.ProbeStatus;
import dev.ktrail.format.KtrailException;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.Units;
import dev.ktrail.format.UsageException;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.linux.Inheritance;
import dev.ktrail.output.hooks.Severity;
import dev.ktrail.output.metrics.Endpoint;
import dev.ktrail.output.metrics.HookReadings;
import dev.ktrail.output.metrics.ListenAddress;
import dev.ktrail.output.metrics.Metrics;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** {@code ktrail record}: the daemon and the ad-hoc recorder. */
@Command(
        description = "Record kernel changes and probe hits, and print the changes as they happen.",
        showEndOfOptionsDelimiterInUsageHelp = true,
        footer =
                "%nWith a command, the exit status is the command's: 125 if ktrail failed, 126 or 127 if it cannot be run.")
public final class RecordCommand implements Callable<Integer> {
    @Spec
    private CommandSpec spec;

    @Mixin
    private RecordOptions options = new RecordOptions();

    @Mixin
    private FormatOption format = new FormatOption();

    @Override
    public Integer call() throws InterruptedException {
        BitSet inherited = options.hasCommand() ? Inheritance.descriptors() : new BitSet();
        Path file = options.configFile();
        Config config = file == null ? Config.NONE : ConfigFile.read(file);
        Settings settings = options.settings(spec.commandLine().getParseResult(), config);
        RecordConsole console = new RecordConsole();
        try {
            return record(settings, config, inherited, console);
        } catch (KtrailException | UncheckedIOException e) {
            console.say(Severity.ERROR, String.valueOf(e.getMessage()));
            return statusOf(e);
        } catch (RuntimeException bug) {
            // Picocli's status, 1, would pass for the command's.
            StringWriter trace = new StringWriter();
            bug.printStackTrace(new PrintWriter(trace));
            console.say(Severity.ERROR, "please report this: " + trace);
            return statusOf(bug);
        } finally {
            console.finish();
        }
    }

    private int record(Settings settings, Config config, BitSet inherited, RecordConsole console)
            throws InterruptedException {
        Recorder recorder = new Recorder(settings, Version.number(), console::say, console::warn);
        RecordSignals signals = new RecordSignals(recorder, console::warn);
        Reloader reloader = reloader(recorder, config, console);
        if (options.hasCommand()) {
            signals.forwardToCommand();
        } else {
            signals.controlDaemon(reloader);
        }
        LiveTimeline timeline = new LiveTimeline();
        ListenAddress address = options.listen(config);
        boolean changes = !options.quiet(config);
        if (changes || options.printsHits(config)) {
            LiveOutput output = new LiveOutput(console, format.get(), options.hasCommand());
            if (changes) {
                recorder.observe(model -> output.printChanges(timeline, model));
            }
            if (options.printsHits(config)) {
                recorder.listenToHits(context -> output.hitPrinter(context, changes));
            }
        }
        if (!changes && address != null) {
            recorder.observe(timeline::count);
        }
        int status;
        try (Endpoint _ = address == null ? null : serve(address, recorder, timeline, reloader, console)) {
            status = recorder.run(inherited, console::flushDiagnostics);
        }
        Status last = recorder.status();
        if (!options.quiet(config) || lost(last) > 0) {
            console.say(
                    lost(last) > 0 ? Severity.WARNING : Severity.INFO,
                    "stopped (" + recorder.stopReason() + "): " + summary(last));
        }
        return status;
    }

    private @Nullable Reloader reloader(Recorder recorder, Config config, RecordConsole console) {
        Path file = options.configFile();
        if (file == null || options.hasCommand()) {
            return null;
        }
        RecordReload target = new RecordReload(options, spec.commandLine().getParseResult(), recorder);
        return new Reloader(file, config, target, console::say, console::warn);
    }

    private static Endpoint serve(
            ListenAddress address,
            Recorder recorder,
            LiveTimeline timeline,
            @Nullable Reloader reloader,
            RecordConsole console) {
        Metrics metrics = new Metrics(Version.number());
        metrics.add(new HookReadings(() -> timeline.summary(recorder.status())));
        if (reloader != null) {
            metrics.add(reloader.readings());
        }
        Endpoint endpoint = Exporter.open(address, recorder, metrics);
        console.say("serving http://" + endpoint.address() + "/metrics");
        return endpoint;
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
