package dev.ktrail.cli;

import dev.ktrail.cli.host.DoctorCommand;
import dev.ktrail.cli.host.ListCommand;
import dev.ktrail.cli.read.DecodeCommand;
import dev.ktrail.cli.read.DiffCommand;
import dev.ktrail.cli.read.DisasmCommand;
import dev.ktrail.cli.read.ExportCommand;
import dev.ktrail.cli.read.HooksCommand;
import dev.ktrail.cli.read.InfoCommand;
import dev.ktrail.cli.read.ReportCommand;
import dev.ktrail.cli.read.ShipCommand;
import dev.ktrail.cli.read.StatsCommand;
import dev.ktrail.cli.read.TimelineCommand;
import dev.ktrail.cli.read.TrampolinesCommand;
import dev.ktrail.cli.read.VerifyCommand;
import dev.ktrail.cli.record.RecordCommand;
import dev.ktrail.cli.terminal.ExitStatus;
import dev.ktrail.cli.terminal.Terminal;
import dev.ktrail.cli.terminal.Version;
import dev.ktrail.format.KtrailException;
import dev.ktrail.format.UsageException;
import dev.ktrail.output.hooks.Severity;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The program's entry: picks the command, and turns failures into one message and an exit status. */
@Command(
        name = "ktrail",
        description = "Records what changed in the Linux kernel's code, when, and who did it.",
        mixinStandardHelpOptions = true,
        versionProvider = Version.class,
        scope = ScopeType.INHERIT,
        sortOptions = false,
        usageHelpAutoWidth = true,
        exitCodeListHeading = "%nExit status:%n",
        exitCodeList = {
            "0:done",
            "1:failed",
            "2:wrong usage or configuration",
            "3:done, but found damage, unexplained text, a hidden module or a difference"
        })
public final class Main {
    /** In the order of the help. A command is named after its class. */
    private static final List<Class<?>> COMMANDS = List.of(
            RecordCommand.class,
            TimelineCommand.class,
            HooksCommand.class,
            TrampolinesCommand.class,
            DiffCommand.class,
            DecodeCommand.class,
            DisasmCommand.class,
            VerifyCommand.class,
            StatsCommand.class,
            InfoCommand.class,
            ReportCommand.class,
            ExportCommand.class,
            ListCommand.class,
            DoctorCommand.class,
            ShipCommand.class);

    private Main() {}

    public static void main(String[] args) {
        System.exit(run(args));
    }

    /** The whole command tree, for help, the manual page and shell completion. */
    public static CommandLine commandLine() {
        return commandLine(COMMANDS);
    }

    static int run(String... args) {
        if (args.length == 0) {
            commandLine().usage(System.err);
            return ExitStatus.USAGE;
        }
        // Building a command's model is a good part of start-up, so only the one asked for is built.
        for (Class<?> command : COMMANDS) {
            if (name(command).equals(args[0])) {
                return commandLine(List.of(command)).execute(args);
            }
        }
        return commandLine().execute(args);
    }

    private static String name(Class<?> command) {
        return command.getSimpleName().replace("Command", "").toLowerCase(Locale.ROOT);
    }

    private static CommandLine commandLine(List<Class<?>> commands) {
        CommandLine line = new CommandLine(new Main());
        for (Class<?> command : commands) {
            line.addSubcommand(name(command), command);
        }
        return line.setCaseInsensitiveEnumValuesAllowed(true)
                .setExpandAtFiles(false)
                .setParameterExceptionHandler((error, args) -> wrongUsage(error))
                .setExecutionExceptionHandler((error, command, parsed) -> failed(error));
    }

    private static int wrongUsage(ParameterException error) {
        Terminal.say(Severity.ERROR, String.valueOf(error.getMessage()));
        UnmatchedArgumentException.printSuggestions(error, System.err);
        System.err.println("Try '" + error.getCommandLine().getCommandSpec().qualifiedName() + " --help'.");
        return ExitStatus.USAGE;
    }

    private static int failed(Exception error) throws Exception {
        if (error instanceof Terminal.ReaderGone) {
            return ExitStatus.DONE;
        }
        if (error instanceof KtrailException || error instanceof UncheckedIOException) {
            Terminal.say(Severity.ERROR, String.valueOf(error.getMessage()));
            return error instanceof UsageException ? ExitStatus.USAGE : ExitStatus.FAILED;
        }
        throw error;
    }
}
