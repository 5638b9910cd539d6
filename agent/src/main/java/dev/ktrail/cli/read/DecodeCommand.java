package dev.ktrail.cli.read;

import dev.ktrail.cli.options.FormatOption;
import dev.ktrail.decode.Context;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.Recording;
import dev.ktrail.output.records.RecordPrinter;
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
    private FormatOption format = new FormatOption();

    @Override
    public Integer call() {
        Recording recording = rec.open();
        TimeRange range = times.resolve(recording, follow);
        Context context = new Context();
        ReadConsole console = new ReadConsole();
        new Replay(recording, console)
                .range(range)
                .following(follow)
                .run(context, new RecordPrinter(context, range, format.get(), console.stream()));
        return console.status();
    }
}
