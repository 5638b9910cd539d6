package dev.ktrail.packaging;

import dev.ktrail.cli.Main;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.AutoComplete;
import picocli.CommandLine;
import picocli.CommandLine.Help;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/**
 * Writes the manual page and the bash completion from the commands' own definitions. picocli's generator writes
 * AsciiDoc, which would take Ruby to turn into a page.
 */
public final class Manual {
    private static final String FILES = """
            .SH ENVIRONMENT
            .TP
            .B KTRAIL_JAVA_OPTS
            More JVM options, such as \\-Xmx1g.
            .TP
            .B KTRAIL_JAVA
            A java executable, 22 or later, to use instead of the bundled runtime.
            .SH FILES
            .TP
            .I /etc/ktrail/ktrail.yaml
            The configuration of ktrail.service.
            .TP
            .I /etc/ktrail/ship.env
            The settings of ktrail\\-ship.service.
            .TP
            .I /var/lib/ktrail
            The service's recording.
            .SH SEE ALSO
            .BR perf\\-record (1),
            .BR perf_event_open (2)
            """;

    private final StringBuilder page = new StringBuilder();

    private Manual() {}

    /** Takes the two files to write: the page and the completion script. */
    public static void main(String[] args) throws IOException {
        CommandLine ktrail = Main.commandLine();
        Files.writeString(Path.of(args[0]), new Manual().render(ktrail.getCommandSpec()));
        Files.writeString(Path.of(args[1]), AutoComplete.bash("ktrail", ktrail));
    }

    private String render(CommandSpec ktrail) {
        page.append(".TH KTRAIL 1 \"\" \"%s\"\n.nh\n.ad l\n".formatted(String.join(" ", ktrail.version())));
        page.append(".SH NAME\nktrail \\- ")
                .append(text(formatted(ktrail.usageMessage().description())));
        page.append(".SH SYNOPSIS\n.B ktrail\n.I COMMAND\n.RI [ OPTION ...]\n.SH COMMANDS\n");
        ktrail.subcommands().values().forEach(this::command);
        page.append(".SH EXIT STATUS\n");
        ktrail.usageMessage().exitCodeList().forEach(this::item);
        return page.append(FILES).toString();
    }

    private void command(CommandLine line) {
        CommandSpec spec = line.getCommandSpec();
        Help help = new Help(spec, Help.defaultColorScheme(Help.Ansi.OFF));
        page.append(".SS ").append(text(spec.qualifiedName()));
        page.append(text(help.synopsis(0).replaceAll("\\s+", " ")));
        page.append(".PP\n").append(text(formatted(spec.usageMessage().description())));
        Stream.<ArgSpec>concat(spec.positionalParameters().stream(), spec.options().stream())
                .filter(argument -> !argument.hidden())
                .filter(argument -> !(argument instanceof OptionSpec option && option.versionHelp()))
                .forEach(argument -> item(label(argument), String.join("\n", argument.description())));
        String footer = formatted(spec.usageMessage().footer());
        if (!footer.isBlank()) {
            page.append(".PP\n.nf\n").append(text(footer)).append(".fi\n");
        }
    }

    private static String label(ArgSpec argument) {
        if (argument instanceof OptionSpec option) {
            return String.join(", ", option.names()) + (option.arity().max() > 0 ? " " + option.paramLabel() : "");
        }
        return argument.paramLabel();
    }

    private void item(String label, String description) {
        page.append(".TP\n\\fB").append(text(label).strip()).append("\\fR\n").append(text(description));
    }

    /** picocli's texts are format strings. */
    private static String formatted(String[] lines) {
        return String.join("\n", lines).replace("%n", "\n").replace("%%", "%");
    }

    /** Lines of roff in which nothing is taken for a request or an escape. */
    private static String text(String plain) {
        return Help.Ansi.OFF
                .string(plain)
                .replace("\\", "\\e")
                .replace("-", "\\-")
                .replace("'", "\\(aq")
                .lines()
                .map(line -> (line.startsWith(".") ? "\\&" : "") + line.stripTrailing() + "\n")
                .collect(Collectors.joining());
    }
}
