package dev.ktrail.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Supplier;

/** A command in the background, here or in a guest, whose output goes to files. Closing it kills what is left. */
public abstract class Running implements AutoCloseable {
    private final String command;
    private final Path stdout;
    private final Path stderr;
    private final Duration patience;

    protected Running(String command, Path stdout, Path stderr, Duration patience) {
        this.command = command;
        this.stdout = stdout;
        this.stderr = stderr;
        this.patience = patience;
    }

    public abstract long pid();

    /** Sends a signal, named as for kill(1): {@code TERM}, {@code STOP}. */
    public abstract void signal(String name);

    /** The exit status, or empty while it runs. */
    protected abstract OptionalInt status();

    @Override
    public abstract void close();

    public final boolean isAlive() {
        return status().isEmpty();
    }

    /** What it has written so far. */
    public final String stdout() {
        return read(stdout);
    }

    public final String stderr() {
        return read(stderr);
    }

    /** Waits for a whole stderr line that contains {@code text}, and returns it. Fails at once if the command ends. */
    public final String awaitStderr(String text) {
        return awaitLine(this::stderr, text);
    }

    public final String awaitStdout(String text) {
        return awaitLine(this::stdout, text);
    }

    /** Waits until a recorder says that every event is live. */
    public final Running awaitRecording() {
        awaitStderr("ktrail: recording");
        return this;
    }

    /** Waits for the command's end. */
    public final Result await() {
        int status = waitFor("its end", () -> status().stream().boxed().findAny());
        return new Result(command, status, stdout(), stderr());
    }

    /** Sends SIGTERM and waits for the end. */
    public final Result stop() {
        return stop("TERM");
    }

    public final Result stop(String signal) {
        signal(signal);
        return await();
    }

    private String awaitLine(Supplier<String> output, String text) {
        return waitFor("a line with '" + text + "'", () -> {
            OptionalInt ended = status();
            String all = output.get();
            Optional<String> line = all.substring(0, all.lastIndexOf('\n') + 1)
                    .lines()
                    .filter(candidate -> candidate.contains(text))
                    .findFirst();
            if (line.isEmpty() && ended.isPresent()) {
                throw new AssertionError("it ended with status " + ended.getAsInt() + " and no line '" + text + "'");
            }
            return line;
        });
    }

    private <T> T waitFor(String what, Supplier<Optional<T>> attempt) {
        try {
            return Await.value(what, patience, attempt::get);
        } catch (AssertionError e) {
            throw new AssertionError(
                    "%s: %s\n-- stdout\n%s-- stderr\n%s"
                            .formatted(command, e.getMessage(), Result.tail(stdout()), Result.tail(stderr())),
                    e);
        }
    }

    static String read(Path file) {
        try {
            return Files.exists(file) ? new String(Files.readAllBytes(file), StandardCharsets.UTF_8) : "";
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
