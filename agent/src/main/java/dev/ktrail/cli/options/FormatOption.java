package dev.ktrail.cli.options;

import dev.ktrail.output.OutputFormat;
import picocli.CommandLine.Option;

/** {@code --format}, for every command that prints. */
public final class FormatOption {
    @Option(names = "--format", paramLabel = "text|json", description = "Text (the default), or a JSON object a line.")
    private OutputFormat format = OutputFormat.TEXT;

    public OutputFormat get() {
        return format;
    }
}
