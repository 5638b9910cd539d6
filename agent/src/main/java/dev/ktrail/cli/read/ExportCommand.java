package dev.ktrail.cli.read;

import dev.ktrail.cli.terminal.Terminal;
import dev.ktrail.decode.Context;
import dev.ktrail.decode.DatedGap;
import dev.ktrail.decode.Listener;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.Recording;
import dev.ktrail.format.UsageException;
import dev.ktrail.model.contents.Contents;
import dev.ktrail.model.stacks.StackCollector;
import dev.ktrail.model.stacks.StackTree;
import dev.ktrail.model.timeline.Timeline;
import dev.ktrail.output.Out;
import dev.ktrail.output.WholeFile;
import dev.ktrail.output.export.Folded;
import dev.ktrail.output.export.PerfExport;
import dev.ktrail.output.export.PerfettoExport;
import dev.ktrail.perfdata.PerfData;
import dev.ktrail.query.Replay;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "export", description = "Convert a recording for perf, Perfetto or a flame-graph tool.")
public final class ExportCommand implements Callable<Integer> {
    private static final int MAX_STACK_NODES = 1_000_000;

    enum Target {
        PERF,
        PERFETTO,
        FOLDED
    }

    @Mixin
    private RecordingArgument rec = new RecordingArgument();

    @Option(
            names = "--to",
            required = true,
            paramLabel = "perf|perfetto|folded",
            description = "perf.data, Trace Event JSON, or counted stacks.")
    private Target target = Target.PERF;

    @Option(
            names = {"-o", "--output"},
            required = true,
            paramLabel = "FILE",
            description = "Where to write; - is stdout, except for perf.")
    private Path output = Path.of("");

    @Option(
            names = "--with-symbols",
            description =
                    "For perf: write a directory that also holds the kernel's symbols, as perf record --kcore does.")
    private boolean withSymbols;

    @Option(
            names = "--probe",
            paramLabel = "PROBE",
            description = "For folded: count only this probe, as `ktrail info` names it. May be repeated.")
    private List<String> probes = new ArrayList<>();

    @Mixin
    private RangeOptions times = new RangeOptions();

    private final ReadConsole console = new ReadConsole();

    @Override
    public Integer call() {
        checkUsage();
        Recording recording = rec.open();
        TimeRange range = times.resolve(recording, false);
        Replay replay = new Replay(recording, console).range(range);
        return switch (target) {
            case PERF ->
                withSymbols
                        ? WholeFile.writeDirectory(
                                output, members -> perf(replay, range, members.create(PerfData.DATA), members))
                        : WholeFile.write(output, file -> perf(replay, range, file, null));
            case PERFETTO -> TextFile.write(output, console, out -> perfetto(replay, range, out));
            case FOLDED -> TextFile.write(output, console, out -> folded(replay, range, out));
        };
    }

    private void checkUsage() {
        if (withSymbols && target != Target.PERF) {
            throw new UsageException("--with-symbols is for --to perf; the other formats hold names already");
        }
        if (!probes.isEmpty() && target != Target.FOLDED) {
            throw new UsageException("--probe is for --to folded; the other formats keep probes apart");
        }
        if (target == Target.PERF && (TextFile.isStdout(output) || WholeFile.inPlace(output))) {
            throw new UsageException(
                    "--to perf cannot write to a pipe or device, as its header comes last; name a file");
        }
        rec.requireOutside(output);
    }

    private int perf(Replay replay, TimeRange range, FileChannel file, WholeFile.@Nullable Members directory)
            throws IOException {
        Context context = new Context();
        PerfExport export = new PerfExport(context, range, file);
        replay.run(context, export);
        export.finish();
        if (directory != null && export.hasKernelSymbols()) {
            OutputStream kallsyms =
                    new BufferedOutputStream(Channels.newOutputStream(directory.create(PerfData.KALLSYMS)));
            export.writeKallsyms(kallsyms);
            kallsyms.flush();
        } else if (directory != null) {
            Terminal.say("the recording has no kernel symbols to go with the export");
        } else if (export.hasKernelSymbols()) {
            Terminal.say(
                    "perf will name kernel functions only where the same kernel runs, and elsewhere may name them wrongly;"
                            + " --with-symbols carries the names");
        }
        if (export.undefinedSamples() > 0) {
            Terminal.say("left out " + export.undefinedSamples() + " samples whose probe's definition is lost");
        }
        noteGaps(context.gaps().all(), range, "perf shows each as a LOST record");
        return console.status();
    }

    private int perfetto(Replay replay, TimeRange range, Out out) {
        Context context = new Context();
        PerfettoExport export = new PerfettoExport(context, range, out);
        replay.range(Timeline.toRead(range, false)).run(export.model(), export.listener());
        export.finish();
        return console.status();
    }

    private int folded(Replay replay, TimeRange range, Out out) {
        Context context = new Context();
        Contents contents = new Contents(context);
        StackTree tree = new StackTree(MAX_STACK_NODES);
        StackCollector stacks = new StackCollector(
                context, range, event -> probes.isEmpty() || probes.contains(event.probe()), true, tree);
        replay.run(context, Listener.all(contents, stacks));
        for (String probe : probes) {
            if (!contents.probes().contains(probe)) {
                throw new UsageException("--probe " + probe + " is not in the recording, which has "
                        + (contents.probes().isEmpty() ? "no probes" : String.join(", ", contents.probes())));
            }
        }
        Folded.write(tree, out);
        if (tree.root().total() == 0) {
            Terminal.say("there are no probe hits to count, so the output is empty");
        } else if (stacks.withStack() == 0) {
            Terminal.say(
                    "no hit has a stack, so only process and function show; record with --stacks, or perf record -g");
        }
        if (tree.truncated() > 0) {
            Terminal.say(tree.truncated()
                    + " stacks end in [truncated], as too many differ; narrow the range or use --probe");
        }
        noteGaps(context.gaps().overlapping(RecordStream.SAMPLES, range), range, "the counts may be short");
        return console.status();
    }

    private static void noteGaps(List<DatedGap> gaps, TimeRange range, String consequence) {
        long count = gaps.stream().filter(gap -> gap.overlaps(range)).count();
        if (count > 0) {
            Terminal.say(count + (count == 1 ? " gap" : " gaps") + " in the exported range (see `ktrail info`); "
                    + consequence);
        }
    }
}
