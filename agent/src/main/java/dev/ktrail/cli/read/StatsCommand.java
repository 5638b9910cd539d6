package dev.ktrail.cli.read;

import dev.ktrail.cli.options.FormatOption;
import dev.ktrail.cli.terminal.Terminal;
import dev.ktrail.decode.Context;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.Recording;
import dev.ktrail.format.UsageException;
import dev.ktrail.model.calls.HitStatistics;
import dev.ktrail.output.GapOutput;
import dev.ktrail.output.Out;
import dev.ktrail.output.summary.StatsOutput;
import dev.ktrail.query.Replay;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "stats", description = "Count probe hits by process, and show the latency of paired calls.")
public final class StatsCommand implements Callable<Integer> {
    @Mixin
    private RecordingArgument rec = new RecordingArgument();

    @Option(names = "--top", paramLabel = "N", description = "Processes listed for each probe in text (default 10).")
    private int top = 10;

    @Mixin
    private RangeOptions times = new RangeOptions();

    @Mixin
    private FormatOption format = new FormatOption();

    @Override
    public Integer call() {
        if (top < 0) {
            throw new UsageException("--top " + top + " is negative; give 0 or more");
        }
        Recording recording = rec.open();
        TimeRange range = times.resolve(recording, false);
        Context context = new Context();
        HitStatistics statistics = new HitStatistics(context);
        ReadConsole console = new ReadConsole();
        new Replay(recording, console).range(range).run(context, statistics.listener(range));
        Out out = Terminal.stdout();
        switch (format.get()) {
            case TEXT -> StatsOutput.text(out, statistics.probes(), top);
            case JSON -> StatsOutput.json(out, statistics.probes());
        }
        GapOutput.print(out, format.get(), context.gaps().overlapping(RecordStream.SAMPLES, range));
        out.flush();
        return console.status();
    }
}
