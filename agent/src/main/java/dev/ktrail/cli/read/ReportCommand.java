package dev.ktrail.cli.read;

import dev.ktrail.cli.terminal.ExitStatus;
import dev.ktrail.cli.terminal.Terminal;
import dev.ktrail.cli.terminal.Version;
import dev.ktrail.decode.Context;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.Recording;
import dev.ktrail.model.timeline.Timeline;
import dev.ktrail.output.report.Report;
import dev.ktrail.query.Replay;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "report", description = "Write one HTML page about a recording, to read offline or attach to a ticket.")
public final class ReportCommand implements Callable<Integer> {
    @Mixin
    private RecordingArgument rec = new RecordingArgument();

    @Option(
            names = {"-o", "--output"},
            required = true,
            paramLabel = "FILE.html",
            description = "Where to write; - is stdout.")
    private Path output = Path.of("");

    @Option(names = "--addresses", description = "Also show kernel addresses and machine code.")
    private boolean addresses;

    @Mixin
    private RangeOptions times = new RangeOptions();

    @Override
    public Integer call() {
        rec.requireOutside(output);
        Recording recording = rec.open();
        TimeRange range = times.resolve(recording, false);
        ReadConsole console = new ReadConsole();
        Replay replay = new Replay(recording, console).range(Timeline.toRead(range, false));
        Context context = new Context();
        Report report = new Report(context, range, addresses);
        String headline = TextFile.write(output, console, out -> {
            replay.run(report.model(), report.listener());
            return report.write(out, console.damage(), Version.number());
        });
        Terminal.say(headline);
        return report.foundUnexplained() ? ExitStatus.FOUND_TROUBLE : console.status();
    }
}
