package dev.ktrail.cli.read;

import dev.ktrail.cli.options.FormatOption;
import dev.ktrail.cli.terminal.ExitStatus;
import dev.ktrail.cli.terminal.Terminal;
import dev.ktrail.model.text.TextMismatch;
import dev.ktrail.output.GapOutput;
import dev.ktrail.output.Out;
import dev.ktrail.output.text.VerifyOutput;
import dev.ktrail.query.Verification;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(name = "verify", description = "Compare the running kernel's code with what a recording of this boot says.")
public final class VerifyCommand implements Callable<Integer> {
    @Parameters(index = "0", paramLabel = "REC", description = "A recording directory.")
    private Path rec = Path.of("");

    @Mixin
    private FormatOption format = new FormatOption();

    @Override
    public Integer call() throws InterruptedException {
        ReadConsole console = new ReadConsole();
        Verification found = Verification.of(rec, console);
        VerifyOutput output = new VerifyOutput(found.context(), found.mismatches(), found.at(), found.comparedBytes());
        Out out = Terminal.stdout();
        GapOutput.print(out, format.get(), found.gaps());
        switch (format.get()) {
            case TEXT -> output.text(out, found.text(), Terminal.colour());
            case JSON -> output.json(out);
        }
        out.flush();
        found.text().doubt().ifPresent(doubt -> Terminal.say(doubt + ", so no difference can be called unexplained"));
        return output.bytes(TextMismatch.Cause.UNEXPLAINED) > 0 ? ExitStatus.FOUND_TROUBLE : console.status();
    }
}
