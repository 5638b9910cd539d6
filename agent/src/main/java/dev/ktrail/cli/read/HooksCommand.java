package dev.ktrail.cli.read;

import dev.ktrail.cli.options.FormatOption;
import dev.ktrail.cli.terminal.ExitStatus;
import dev.ktrail.cli.terminal.Terminal;
import dev.ktrail.daemon.config.ConfigFile;
import dev.ktrail.format.UsageException;
import dev.ktrail.format.fact.HostRules;
import dev.ktrail.model.hooks.HooksAt;
import dev.ktrail.model.hooks.RuleDraft;
import dev.ktrail.model.hooks.RuleTypos;
import dev.ktrail.model.hooks.state.Hook;
import dev.ktrail.model.hooks.state.HookState;
import dev.ktrail.model.hooks.state.ModuleState;
import dev.ktrail.model.hooks.state.Sources;
import dev.ktrail.model.timeline.Filter;
import dev.ktrail.output.GapOutput;
import dev.ktrail.output.Out;
import dev.ktrail.output.OutputFormat;
import dev.ktrail.output.TimeWriter;
import dev.ktrail.output.hooks.HookTable;
import dev.ktrail.output.hooks.RulesOutput;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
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

    @Option(
            names = "--as-rules",
            description = "Print expected_hooks and expected_modules for a configuration file: a rule for each agent.")
    private boolean asRules;

    @Option(
            names = "--config",
            paramLabel = "FILE",
            description =
                    "Judge by this file's rules, and name those that match nothing. The status is 3 if they would alert,"
                            + " and 1 if that cannot be told.")
    private @Nullable Path config;

    @Mixin
    private FormatOption format = new FormatOption();

    @Override
    public Integer call() {
        if (asRules && format.get() == OutputFormat.JSON) {
            throw new UsageException("--as-rules prints YAML; leave out --format json");
        }
        if (asRules && config != null) {
            throw new UsageException("--as-rules writes rules and --config tries them; give one at a time");
        }
        Filter filter = filters.get();
        HostRules rules = config == null ? HostRules.NONE : rules(config);
        HooksAt.Answer answer = source.read();
        HookState state = answer.state();
        List<Hook> hooks = state.hooks().stream().filter(filter::accepts).toList();
        RuleTypos.of(rules, source.query()::functionNames).forEach(Terminal::say);
        boolean allUnknown = filters.sayUnknownFunctions(
                state.hooks().stream()
                        .map(Hook::function)
                        .filter(Objects::nonNull)
                        .toList(),
                source.query()::functionNames);
        Out out = Terminal.stdout();
        if (asRules) {
            printRules(out, hooks, answer, filter);
        } else {
            print(out, hooks, answer, filter, allUnknown);
        }
        out.flush();
        return config == null ? source.status() : verdict(new RuleTrial(rules, answer, filter));
    }

    private HostRules rules(Path file) {
        HostRules rules = ConfigFile.read(file).rules();
        if (rules.equals(HostRules.NONE)) {
            throw new UsageException(
                    file + " has neither expected_hooks nor expected_modules; `ktrail hooks --as-rules` prints both");
        }
        source.query().judgedBy(rules);
        return rules;
    }

    private int verdict(RuleTrial trial) {
        trial.unjudged()
                .forEach(mechanism -> Terminal.say("hooks of the mechanism " + mechanism
                        + " are not judged, so anyone's pass; name it in the mechanism of some rule"));
        List<String> unknowns = trial.unknowns();
        if (!unknowns.isEmpty()) {
            Terminal.say("not all could be judged, for lack of knowing " + String.join("; ", unknowns)
                    + ". Try the rules on the running kernel, as root");
        }
        if (trial.wouldAlert()) {
            return ExitStatus.FOUND_TROUBLE;
        }
        return source.status() == ExitStatus.DONE && !unknowns.isEmpty() ? ExitStatus.FAILED : source.status();
    }

    private static void printRules(Out out, List<Hook> hooks, HooksAt.Answer answer, Filter filter) {
        Sources sources = answer.state().sources();
        List<RuleDraft.Proposal> rules = RuleDraft.ofHooks(hooks, filter::accepts, sources);
        RulesOutput.yaml(out, "expected_hooks", filter.isEmpty() ? RuleDraft.judgingAll(rules, sources) : rules);
        List<ModuleState> modules = answer.modules();
        if (modules != null && filter.isEmpty()) {
            RulesOutput.yaml(out, "expected_modules", RuleDraft.ofModules(modules));
        }
        answer.gaps()
                .forEach(gap -> out.put("# gap: ")
                        .name(GapOutput.describe(gap, TimeWriter.local()))
                        .put('\n'));
    }

    private void print(Out out, List<Hook> hooks, HooksAt.Answer answer, Filter filter, boolean allUnknown) {
        if (format.get() == OutputFormat.JSON) {
            HookTable.json(out, hooks, answer.state());
        } else {
            HookTable.text(out, hooks, filter::accepts, answer.state(), all);
            if (hooks.isEmpty() && !allUnknown) {
                boolean sure =
                        answer.state().sources().tables() && answer.gaps().isEmpty();
                Terminal.say(!filter.isEmpty() ? "no hook matches" : sure ? "nothing is hooked" : "no hook is known");
            }
        }
        if (filter.isEmpty()) {
            RulesOutput.verdicts(out, format.get(), answer.state(), config != null);
        }
        GapOutput.print(out, format.get(), answer.gaps());
    }
}
