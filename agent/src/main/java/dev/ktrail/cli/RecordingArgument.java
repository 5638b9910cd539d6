package dev.ktrail.cli;

import dev.ktrail.format.Recording;
import dev.ktrail.journal.Journal;
import java.nio.file.Path;
import picocli.CommandLine.Parameters;

/** {@code REC}, the first argument of the commands that read a recording. */
final class RecordingArgument {
    @Parameters(index = "0", paramLabel = "REC", description = "A recording directory.")
    private Path path = Path.of("");

    Recording open() {
        return open(path);
    }

    /** For a command whose {@code REC} is optional. */
    static Recording open(Path path) {
        return Journal.open(path);
    }
}
