package dev.ktrail.cli.read;

import dev.ktrail.cli.options.FormatOption;
import dev.ktrail.cli.terminal.ExitStatus;
import dev.ktrail.cli.terminal.Terminal;
import dev.ktrail.format.Recording;
import dev.ktrail.model.text.TextMismatch;
import dev.ktrail.model.timeline.Detail;
import dev.ktrail.model.timeline.Filter;
import dev.ktrail.model.timeline.TimelineEvent;
import dev.ktrail.output.hooks.TimelinePrinter;
import dev.ktrail.query.HooksQuery;
import dev.ktrail.query.Replay;
import dev.ktrail.query.TimelineQuery;
import dev.ktrail.symbols.FunctionNames;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import java.util.function.Supplier;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "timeline",
        description = "Print what changed in the kernel's code, when and by whom; a line an action.")
public final class TimelineCommand implements Callable<Integer> {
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

    private boolean trouble;
    /** Of the events shown. A module's may be gone by the recording's end. */
    private final Set<String> functions = new HashSet<>();

    @Override
    public Integer call() {
        Filter filter = filters.get();
        Recording recording = rec.open();
        ReadConsole console = new ReadConsole();
        TimelineQuery query = new TimelineQuery(recording, times.resolve(recording, follow), raw, console);
        TimelinePrinter printer = new TimelinePrinter(console.stream(), format.get(), Terminal.colour(), raw);
        Consumer<TimelineEvent> print = event -> {
            if (filter.accepts(event)) {
                printer.accept(event.showing(filter::accepts));
                if (!follow && !filter.functions().isEmpty()) {
                    functions.addAll(event.detail().names());
                }
                trouble |= event.detail() instanceof Detail.ModuleHidden
                        || (event.detail() instanceof Detail.Mismatch found
                                && found.mismatch().cause() == TextMismatch.Cause.UNEXPLAINED);
            }
        };
        Supplier<FunctionNames> kernel = () -> {
            HooksQuery end = new HooksQuery();
            end.recorded(recording, null, new Replay.Watcher() {});
            return end.functionNames();
        };
        if (follow) {
            filters.sayUnknownFunctions(List.of(), kernel);
            query.follow(
                    event -> printer.wording(event.showing(filter::accepts)),
                    print,
                    lacked -> StateOptions.sayMissing(List.of(lacked)));
        } else {
            StateOptions.sayMissing(query.read(print));
            filters.sayUnknownFunctions(functions, kernel);
        }
        return trouble ? ExitStatus.FOUND_TROUBLE : console.status();
    }
}
