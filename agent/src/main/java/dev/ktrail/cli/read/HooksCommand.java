package dev.ktrail.cli.read;

import dev.ktrail.cli.options.FormatOption;
import dev.ktrail.cli.terminal.Terminal;
import dev.ktrail.format.UsageException;
import dev.ktrail.model.hooks.HooksAt;
import dev.ktrail.model.hooks.state.Hook;
import dev.ktrail.model.timeline.Filter;
import dev.ktrail.output.GapOutput;
import dev.ktrail.output.Out;
import dev.ktrail.output.OutputFormat;
import dev.ktrail.output.TimeWriter;
import dev.ktrail.output.hooks.HookTable;
import dev.ktrail.output.hooks.RulesOutput;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "hooks", description = "List what is hooked, through which callback and by whom.")
public final class HooksCommand implements Callable<Integer> {
    @Mixin
    private StateOptions source = new StateOptions();

    @Mixin
    private FilterOptions filters = new FilterOptions();

    @Option(names = "--all", description = "In text, give every function a row, even if thousands are hooked alike.")
    private boolean all;

    @Option(names = "--as-rules", description = "Print the hooks as expected_hooks for a configuration file.")
    private boolean asRules;

    @Mixin
    private FormatOption format = new FormatOption();

    @Override
    public Integer call() {
        if (asRules && format.get() == OutputFormat.JSON) {
            throw new UsageException("--as-rules prints YAML; leave out --format json");
        }
        Filter filter = filters.get();
        HooksAt.Answer answer = source.read();
        List<Hook> hooks =
                answer.state().hooks().stream().filter(filter::accepts).toList();
        Out out = Terminal.stdout();
        if (asRules) {
            RulesOutput.print(out, hooks);
            answer.gaps()
                    .forEach(gap -> out.put("# gap: ")
                            .name(GapOutput.describe(gap, TimeWriter.local()))
                            .put('\n'));
        } else {
            print(out, hooks, answer, filter);
            GapOutput.print(out, format.get(), answer.gaps());
        }
        out.flush();
        return source.status();
    }

    private void print(Out out, List<Hook> hooks, HooksAt.Answer answer, Filter filter) {
        if (format.get() == OutputFormat.JSON) {
            HookTable.json(out, hooks, answer.state());
            return;
        }
        HookTable.text(out, hooks, filter::accepts, answer.state(), all);
        if (hooks.isEmpty()) {
            boolean sure = answer.state().sources().tables() && answer.gaps().isEmpty();
            Terminal.say(!filter.isEmpty() ? "no hook matches" : sure ? "nothing is hooked" : "no hook is known");
        }
    }
}
