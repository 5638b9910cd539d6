package dev.ktrail.cli.read;

import dev.ktrail.cli.options.FormatOption;
import dev.ktrail.cli.terminal.Terminal;
import dev.ktrail.model.hooks.HooksAt;
import dev.ktrail.output.GapOutput;
import dev.ktrail.output.Out;
import dev.ktrail.output.OutputFormat;
import dev.ktrail.output.hooks.TrampolineTable;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        name = "trampolines",
        description = "List ftrace and BPF trampolines with their callbacks, owners and call sites.")
public final class TrampolinesCommand implements Callable<Integer> {
    @Mixin
    private StateOptions source = new StateOptions();

    @Mixin
    private FormatOption format = new FormatOption();

    @Override
    public Integer call() {
        HooksAt.Answer answer = source.read();
        Out out = Terminal.stdout();
        TrampolineTable.print(out, format.get(), answer.state().trampolines());
        if (answer.state().trampolines().isEmpty() && format.get() == OutputFormat.TEXT) {
            Terminal.say("no trampoline is known");
        }
        GapOutput.print(out, format.get(), answer.gaps());
        out.flush();
        return source.status();
    }
}
