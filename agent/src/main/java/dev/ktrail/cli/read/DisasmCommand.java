package dev.ktrail.cli.read;

import dev.ktrail.cli.options.Converters;
import dev.ktrail.cli.options.FormatOption;
import dev.ktrail.cli.terminal.Terminal;
import dev.ktrail.decode.DatedGap;
import dev.ktrail.model.text.Disassembly;
import dev.ktrail.output.GapOutput;
import dev.ktrail.output.Out;
import dev.ktrail.output.text.DisassemblyOutput;
import dev.ktrail.query.DisassemblyQuery;
import dev.ktrail.query.TimeSpec;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "disasm", description = "Show a kernel function or trampoline as it stood, with its changes marked.")
public final class DisasmCommand implements Callable<Integer> {
    @Mixin
    private RecordingArgument rec = new RecordingArgument();

    @Parameters(
            index = "1",
            paramLabel = "ADDRESS|SYMBOL",
            description = "0xffffffff81234560, vfs_read, or dummy:dummy_setup for a module's.")
    private String subject = "";

    @Option(
            names = "--at",
            paramLabel = "TIME",
            converter = Converters.ToTime.class,
            description = "The time, instead of the recording's end: " + RangeOptions.TIME_HELP)
    private @Nullable TimeSpec at;

    @Mixin
    private FormatOption format = new FormatOption();

    @Override
    public Integer call() {
        DisassemblyQuery query = new DisassemblyQuery(subject);
        ReadConsole console = new ReadConsole();
        DisassemblyQuery.Answer answer = query.read(rec.open(), at, console);
        print(answer.listings(), answer.gaps());
        return console.status();
    }

    private void print(List<Disassembly> listings, List<DatedGap> gaps) {
        Out out = Terminal.stdout();
        DisassemblyOutput output = new DisassemblyOutput(out, Terminal.colour());
        for (int index = 0; index < listings.size(); index++) {
            switch (format.get()) {
                case TEXT -> {
                    out.put(index == 0 ? "" : "\n");
                    output.text(listings.get(index));
                }
                case JSON -> output.json(listings.get(index));
            }
        }
        GapOutput.print(out, format.get(), gaps);
        out.flush();
    }
}
