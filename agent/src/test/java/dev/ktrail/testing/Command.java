package dev.ktrail.testing;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.OptionalInt;
import java.util.stream.Stream;

/** A command to run on this machine. Arguments are strings, paths, numbers or collections of them. */
public final class Command {
    private final ProcessBuilder builder;
    private Duration patience = Await.PATIENCE;

    private Command(ProcessBuilder builder) {
        this.builder = builder;
    }

    public static Command of(Object... words) {
        return new Command(new ProcessBuilder(flatten(words).toList()).redirectInput(new File("/dev/null")));
    }

    /** A bash script that stops at its first failure. The arguments are its {@code $1}, {@code $2} and so on. */
    public static Command shell(String script, Object... args) {
        return of("bash", "-eo", "pipefail", "-c", script, "bash", args);
    }

    public Command in(Path directory) {
        builder.directory(directory.toFile());
        return this;
    }

    public Command env(String name, Object value) {
        builder.environment().put(name, value.toString());
        return this;
    }

    public Command unset(String name) {
        builder.environment().remove(name);
        return this;
    }

    public Command stdin(Path file) {
        builder.redirectInput(file.toFile());
        return this;
    }

    public Command timeout(Duration timeout) {
        patience = timeout;
        return this;
    }

    public Result run() {
        try (Running running = start()) {
            return running.await();
        }
    }

    public Running start() {
        try {
            Path output = Scratch.directory("output");
            Path stdout = output.resolve("stdout");
            Path stderr = output.resolve("stderr");
            Process process = builder.redirectOutput(stdout.toFile())
                    .redirectError(stderr.toFile())
                    .start();
            return new Child(String.join(" ", builder.command()), stdout, stderr, patience, process);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static Stream<String> flatten(Object word) {
        return switch (word) {
            case Object[] array -> Stream.of(array).flatMap(Command::flatten);
            case Collection<?> collection -> collection.stream().flatMap(Command::flatten);
            default -> Stream.of(word.toString());
        };
    }

    private static final class Child extends Running {
        private final Process process;

        Child(String command, Path stdout, Path stderr, Duration patience, Process process) {
            super(command, stdout, stderr, patience);
            this.process = process;
        }

        @Override
        public long pid() {
            return process.pid();
        }

        @Override
        public void signal(String name) {
            if (process.isAlive()) {
                Command.shell("kill -s \"$1\" \"$2\"", name, pid()).run();
            }
        }

        @Override
        protected OptionalInt status() {
            return process.isAlive() ? OptionalInt.empty() : OptionalInt.of(process.exitValue());
        }

        @Override
        public void close() {
            if (process.isAlive()) {
                var descendants = process.descendants().toList();
                process.destroyForcibly();
                descendants.forEach(ProcessHandle::destroyForcibly);
                process.onExit().join();
            }
        }
    }
}
