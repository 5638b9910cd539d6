package dev.ktrail.cli.read;

import dev.ktrail.cli.terminal.Terminal;
import dev.ktrail.format.Recording;
import dev.ktrail.query.Recordings;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** {@code --kallsyms}, for every command that takes {@code REC}. */
final class KallsymsOption {
    @Option(
            names = "--kallsyms",
            paramLabel = "FILE",
            description = "Kernel symbols for a perf.data: a copy of the recorded machine's /proc/kallsyms.")
    private @Nullable Path kallsyms;

    Recording open(Path path) {
        return Recordings.open(path, kallsyms, Terminal::say);
    }
}
