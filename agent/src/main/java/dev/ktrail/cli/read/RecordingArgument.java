package dev.ktrail.cli.read;

import dev.ktrail.format.Recording;
import dev.ktrail.format.UsageException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** {@code REC}, the first argument of the commands that read a recording. */
final class RecordingArgument {
    static final String HELP = "A recording directory, or perf.data: a file, a --kcore directory, or - for stdin.";

    @Parameters(index = "0", paramLabel = "REC", description = HELP)
    private Path path = Path.of("");

    @Mixin
    private KallsymsOption kallsyms = new KallsymsOption();

    Recording open() {
        return kallsyms.open(path);
    }

    /** Refuses an output file that would replace the recording, or a part of it. */
    void requireOutside(Path output) {
        try {
            Path recording = path.toString().equals("-") ? Path.of("/dev/stdin").toRealPath() : path.toRealPath();
            Path real = Files.exists(output)
                    ? output.toRealPath()
                    : output.toAbsolutePath().resolveSibling("").toRealPath();
            if (real.startsWith(recording) && !TextFile.isStdout(output)) {
                throw new UsageException("-o " + output + " is the recording, or lies inside it; write somewhere else");
            }
        } catch (IOException e) {
            // One of them is no file, so they cannot collide. Opening it gives the better message.
        }
    }
}
