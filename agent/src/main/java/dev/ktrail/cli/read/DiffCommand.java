package dev.ktrail.cli.read;

import dev.ktrail.cli.options.Converters;
import dev.ktrail.cli.options.FormatOption;
import dev.ktrail.cli.terminal.ExitStatus;
import dev.ktrail.cli.terminal.Terminal;
import dev.ktrail.format.Recording;
import dev.ktrail.format.fact.Feature;
import dev.ktrail.model.diff.KernelDiff;
import dev.ktrail.model.diff.KernelView;
import dev.ktrail.model.hooks.HooksAt;
import dev.ktrail.output.Out;
import dev.ktrail.output.diff.DiffJson;
import dev.ktrail.output.diff.DiffText;
import dev.ktrail.perfdata.PerfData;
import dev.ktrail.query.DiffSide;
import dev.ktrail.query.HooksQuery;
import dev.ktrail.query.Recordings;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "diff",
        description = "Compare the hooks, modules, livepatches and kernel release of two hosts or times.",
        footer = "%nThe exit status is 3 if they differ, and 1 if a side's hooks are unknown and nothing else differs.")
public final class DiffCommand implements Callable<Integer> {
    @Parameters(
            index = "0",
            paramLabel = "A",
            converter = Converters.ToSide.class,
            description = "REC for a recording's end, REC@TIME, or live for the running kernel, which takes root."
                    + " TIME is " + RangeOptions.TIME_HELP)
    private DiffSide a = new DiffSide(null, null);

    @Parameters(
            index = "1",
            paramLabel = "B",
            converter = Converters.ToSide.class,
            description = "The same. What only B has is added, and what only A has is removed.")
    private DiffSide b = new DiffSide(null, null);

    @Option(names = "--all", description = "In text, give every function a row, even if thousands differ alike.")
    private boolean all;

    @Mixin
    private KallsymsOption kallsyms = new KallsymsOption();

    @Mixin
    private FormatOption format = new FormatOption();

    private boolean damaged;

    @Override
    public Integer call() {
        KernelDiff diff = new KernelDiff(read(KernelView.Side.A, a), read(KernelView.Side.B, b));
        Out out = Terminal.stdout();
        switch (format.get()) {
            case TEXT -> DiffText.print(out, diff, all);
            case JSON -> DiffJson.print(out, diff);
        }
        out.flush();
        if (damaged || !diff.differences().isEmpty()) {
            return ExitStatus.FOUND_TROUBLE;
        }
        if (!diff.comparedHooks()) {
            Terminal.say("cannot tell whether A and B differ, since the hooks of a side are unknown; choose a time that"
                    + " `ktrail info` shows as recorded, or run as root for live");
            return ExitStatus.FAILED;
        }
        return ExitStatus.DONE;
    }

    private KernelView read(KernelView.Side side, DiffSide typed) {
        Consumer<String> say = message -> Terminal.say(side + ": " + message);
        Path path = typed.path();
        HooksAt.Answer answer;
        if (path == null) {
            if (Files.exists(Path.of(DiffSide.LIVE))) {
                say.accept("live is the running kernel; write ./live for the recording of that name");
            }
            answer = new HooksQuery().running();
        } else {
            Recording recording = PerfData.claims(path) ? kallsyms.open(path) : Recordings.open(path, null, say);
            ReadConsole console = new ReadConsole();
            answer = new HooksQuery().recorded(recording, typed.at(), console);
            damaged |= !console.damage().isEmpty();
        }
        // No code is compared, and a lack of the tables is a feature of its own.
        StateOptions.sayMissing(
                answer.missing().stream()
                        .filter(feature -> !feature.name().equals(Feature.KCORE))
                        .toList(),
                say);
        return new KernelView(side, answer);
    }
}
