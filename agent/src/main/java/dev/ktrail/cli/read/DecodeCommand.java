package dev.ktrail.cli.read;

import dev.ktrail.cli.options.FormatOption;
import dev.ktrail.decode.Context;
import dev.ktrail.decode.Listener;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.Recording;
import dev.ktrail.model.calls.HitFilter;
import dev.ktrail.output.records.RecordPrinter;
import dev.ktrail.query.Recordings;
import dev.ktrail.query.Replay;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "decode", description = "Print every record of a recording, in time order and symbolised.")
public final class DecodeCommand implements Callable<Integer> {
    @Mixin
    private RecordingArgument rec = new RecordingArgument();

    @Option(
            names = {"-f", "--follow"},
            description = "Keep printing as the recording grows.")
    private boolean follow;

    @Mixin
    private RangeOptions times = new RangeOptions();

    @Mixin
    private HitOptions picks = new HitOptions();

    @Mixin
    private FormatOption format = new FormatOption();

    @Override
    public Integer call() {
        Recording recording = rec.open();
        TimeRange range = times.resolve(recording, follow);
        Context context = new Context();
        ReadConsole console = new ReadConsole();
        HitFilter filter = picks.filter(context);
        Listener printer = new RecordPrinter(context, range, filter, format.get(), console.stream());
        long caughtUpWallNs = follow && Recordings.outlivesItsWriter(recording)
                ? Recordings.span(recording, false).lastWallNs()
                : Long.MAX_VALUE;
        new Replay(recording, console)
                .range(range)
                .following(follow)
                .run(context, picks.watching(printer, context, filter, caughtUpWallNs));
        picks.sayUnknownProbes(filter);
        return console.status();
    }
}
