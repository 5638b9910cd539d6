package dev.ktrail.cli.read;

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

    /** @param console watches the pass that the writer makes */
    static <T> T write(Path output, ReadConsole console, Function<Out, T> writer) {
        return isStdout(output)
                ? flushed(console.stream(), writer)
                : WholeFile.write(output, file -> flushed(new Out(Channels.newOutputStream(file)), writer));
    }

    private static <T> T flushed(Out out, Function<Out, T> writer) {
        T result = writer.apply(out);
        out.flush();
        return result;
    }
}
