package dev.ktrail.cli;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.Recording;
import dev.ktrail.model.hooks.KernelModel;
import dev.ktrail.model.text.TextMismatch;
import dev.ktrail.model.timeline.Detail;
import dev.ktrail.model.timeline.Filter;
import dev.ktrail.model.timeline.Timeline;
import dev.ktrail.output.Out;
import dev.ktrail.output.hooks.TimelinePrinter;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "timeline",
        description = "Print what changed in the kernel's code, when and by whom; a line an action.")
final class TimelineCommand implements Callable<Integer> {
    @Mixin
    private RecordingArgument rec = new RecordingArgument();

    @Option(
            names = {"-f", "--follow"},
            description = "Keep printing as the recording grows.")
    private boolean follow;

    @Option(names = "--raw", description = "Also print every poke, and the events that only support another.")
    private boolean raw;

    @Mixin
    private RangeOptions times = new RangeOptions();

    @Mixin
    private FilterOptions filters = new FilterOptions();

    @Mixin
    private FormatOption format = new FormatOption();

    private boolean unexplained;

    @Override
    public Integer call() {
        Filter filter = filters.get();
        Recording recording = rec.open();
        TimeRange range = times.resolve(recording, follow);
        KernelModel model = new KernelModel(new Context());
        Out out = Terminal.stdout();
        TimelinePrinter printer = new TimelinePrinter(out, format.get(), Terminal.colour(), raw);
        new Timeline(model, range, raw, event -> {
            if (filter.accepts(event)) {
                printer.accept(event.showing(filter::accepts));
                unexplained |= event.detail() instanceof Detail.Mismatch found
                        && found.mismatch().cause() == TextMismatch.Cause.UNEXPLAINED;
            }
        });
        int status = new Replay(recording)
                .changesOnly()
                .range(Timeline.toRead(range, follow))
                .printingTo(out, follow)
                .run(model, model);
        StateOptions.sayMissing(model.context().features());
        return unexplained ? ExitStatus.FOUND_TROUBLE : status;
    }
}
