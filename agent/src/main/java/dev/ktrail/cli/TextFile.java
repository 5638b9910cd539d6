package dev.ktrail.cli;

import dev.ktrail.output.Out;
import dev.ktrail.output.WholeFile;
import java.nio.channels.Channels;
import java.nio.file.Path;
import java.util.function.Function;

/** The target of {@code -o} for a command that writes text: a file that appears whole, or {@code -} for stdout. */
final class TextFile {
    private TextFile() {}

    static boolean isStdout(Path output) {
        return output.toString().equals("-");
    }

    /** Returns the writer's exit status. {@code replay} is the pass that the writer makes. */
    static int write(Path output, Replay replay, Function<Out, Integer> writer) {
        if (isStdout(output)) {
            Out out = Terminal.stdout();
            replay.printingTo(out, false);
            return flushed(out, writer);
        }
        return WholeFile.write(output, file -> flushed(new Out(Channels.newOutputStream(file)), writer));
    }

    private static int flushed(Out out, Function<Out, Integer> writer) {
        int status = writer.apply(out);
        out.flush();
        return status;
    }
}
