package dev.ktrail.cli;

import dev.ktrail.format.KtrailException;
import dev.ktrail.format.UsageException;
import java.io.UncheckedIOException;
import java.util.List;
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
            "3:done, but found damage or unexplained text"
        })
public final class Main {
    private static final List<String> COMMANDS = List.of(
            "record",
            "timeline",
            "hooks",
            "trampolines",
            "decode",
            "disasm",
            "verify",
            "stats",
            "info",
            "report",
            "export",
            "list",
            "doctor",
            "ship");

    private Main() {}

    public static void main(String[] args) {
        System.exit(run(args));
    }

    /** The whole command tree, for help, the manual page and shell completion. */
    public static CommandLine commandLine() {
        return commandLine(COMMANDS);
    }

    static int run(String... args) {
        // Building a command's model is a good part of start-up, so only the one asked for is built.
        CommandLine line =
                args.length > 0 && COMMANDS.contains(args[0]) ? commandLine(List.of(args[0])) : commandLine();
        if (args.length == 0) {
            line.usage(System.err);
            return ExitStatus.USAGE;
        }
        return line.execute(args);
    }

    private static CommandLine commandLine(List<String> commands) {
        CommandLine line = new CommandLine(new Main());
        for (String name : commands) {
            String type = "dev.ktrail.cli." + Character.toUpperCase(name.charAt(0)) + name.substring(1) + "Command";
            try {
                line.addSubcommand(name, Class.forName(type));
            } catch (ClassNotFoundException e) {
                continue;
            }
        }
        return line.setCaseInsensitiveEnumValuesAllowed(true)
                .setExpandAtFiles(false)
                .setParameterExceptionHandler((error, args) -> wrongUsage(error))
                .setExecutionExceptionHandler((error, command, parsed) -> failed(error));
    }

    private static int wrongUsage(ParameterException error) {
        Terminal.say(String.valueOf(error.getMessage()));
        UnmatchedArgumentException.printSuggestions(error, System.err);
        System.err.println("Try '" + error.getCommandLine().getCommandSpec().qualifiedName() + " --help'.");
        return ExitStatus.USAGE;
    }

    private static int failed(Exception error) throws Exception {
        if (error instanceof Terminal.ReaderGone) {
            return ExitStatus.DONE;
        }
        if (error instanceof KtrailException || error instanceof UncheckedIOException) {
            Terminal.say(String.valueOf(error.getMessage()));
            return error instanceof UsageException ? ExitStatus.USAGE : ExitStatus.FAILED;
        }
        throw error;
    }
}
