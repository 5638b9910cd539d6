package dev.ktrail.cli.read;

import dev.ktrail.cli.options.FormatOption;
import dev.ktrail.cli.terminal.Terminal;
import dev.ktrail.decode.Context;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.Recording;
import dev.ktrail.format.UsageException;
import dev.ktrail.model.calls.Breakdowns;
import dev.ktrail.model.calls.HitFilter;
import dev.ktrail.model.calls.HitStatistics;
import dev.ktrail.model.calls.ProbeStats;
import dev.ktrail.output.GapOutput;
import dev.ktrail.output.Out;
import dev.ktrail.output.OutputFormat;
import dev.ktrail.output.summary.StatsOutput;
import dev.ktrail.query.Replay;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "stats",
        description = "Count probe hits by process, caller or argument, and show the latency of paired calls.")
public final class StatsCommand implements Callable<Integer> {
    @Mixin
    private RecordingArgument rec = new RecordingArgument();

    @Option(
            names = "--top",
            paramLabel = "N",
            description = "Processes, callers and values listed for each probe in text (default 10).")
    private int top = 10;

    @Option(
            names = "--by",
            paramLabel = "NAME",
            description = "Also count by this argument or tracepoint field, or by retval.")
    private List<String> by = new ArrayList<>();

    @Mixin
    private HitOptions picks = new HitOptions();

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
        HitFilter filter = picks.filter(context);
        Breakdowns breakdowns = new Breakdowns(context, by);
        HitStatistics statistics = new HitStatistics(context, filter, breakdowns);
        ReadConsole console = new ReadConsole();
        new Replay(recording, console)
                .range(range)
                .run(context, picks.watching(statistics.listener(range), context, filter, Long.MAX_VALUE));
        Out out = Terminal.stdout();
        List<ProbeStats> probes = statistics.probes();
        if (format.get() == OutputFormat.JSON) {
            StatsOutput.json(out, probes, breakdowns);
        } else if (!probes.isEmpty()) {
            StatsOutput.text(out, probes, breakdowns, top);
        } else if (filter.unmatched().isEmpty()) {
            out.line(picks.isEmpty() ? "no probes were recorded; give 'ktrail record' one with -e" : "no hit matches");
        }
        GapOutput.print(out, format.get(), context.gaps().overlapping(RecordStream.SAMPLES, range));
        out.flush();
        picks.sayUnknownProbes(filter);
        sayUnknownArguments(breakdowns);
        return console.status();
    }

    private void sayUnknownArguments(Breakdowns breakdowns) {
        for (String name : by) {
            if (!breakdowns.offered().contains(name)) {
                Terminal.say("--by " + name + " is no argument or field of the probes that were counted."
                        + HitOptions.alternatives(name, breakdowns.offered()));
            }
        }
    }
}
