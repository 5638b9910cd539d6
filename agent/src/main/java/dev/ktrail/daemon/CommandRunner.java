package dev.ktrail.daemon;

import dev.ktrail.linux.ChildProcess;
import dev.ktrail.linux.Errno;
import dev.ktrail.linux.ErrnoException;
import dev.ktrail.linux.Inheritance;
import dev.ktrail.linux.Self;
import dev.ktrail.linux.Signal;
import java.io.File;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/**
 * Runs {@code -- COMMAND} from a thread of its own. Events are opened on that thread beforehand, disabled until an
 * exec; the command inherits them and so is covered from its first instruction.
 */
final class CommandRunner {
    private static final String CALLER_LOCALE = "ktrail.caller.";
    private static final byte[] LC_ALL = "LC_ALL=".getBytes(StandardCharsets.US_ASCII);

    private final List<String> command;
    private final BitSet descriptors;
    private final String program;
    private final CompletableFuture<Integer> tid = new CompletableFuture<>();
    private final CompletableFuture<Void> go = new CompletableFuture<>();
    private final CompletableFuture<ChildProcess> child = new CompletableFuture<>();
    private final CompletableFuture<Integer> status = new CompletableFuture<>();

    /** @param descriptors those that the command keeps, besides the standard three */
    CommandRunner(List<String> command, BitSet descriptors, Runnable onExit) {
        this.command = command;
        this.descriptors = descriptors;
        this.program = find(command.getFirst());
        Thread.ofPlatform().name("ktrail-command").daemon().start(() -> {
            run();
            onExit.run();
        });
    }

    private static String find(String name) {
        List<String> candidates = new ArrayList<>();
        if (name.contains("/")) {
            candidates.add(name);
        } else if (!name.isEmpty()) {
            for (String directory : Objects.requireNonNullElse(System.getenv("PATH"), "/bin:/usr/bin")
                    .split(":", -1)) {
                candidates.add((directory.isEmpty() ? "." : directory) + "/" + name);
            }
        }
        boolean exists = false;
        for (String candidate : candidates) {
            File file = new File(candidate);
            if (file.isFile() && file.canExecute()) {
                return candidate;
            }
            exists |= file.exists();
        }
        throw exists
                ? new CommandException(name, "it is not an executable file; check its mode", false)
                : new CommandException(name, "command not found; check its name and PATH", true);
    }

    int launcherTid() {
        return tid.join();
    }

    /** Returns the command's pid once it has been executed. */
    int launch() {
        go.complete(null);
        return unwrap(child).pid();
    }

    void signal(Signal signal) {
        unwrap(child).signal(signal);
    }

    int status() {
        return unwrap(status);
    }

    private void run() {
        tid.complete(Self.tid());
        go.join();
        try {
            ChildProcess process = spawn();
            child.complete(process);
            status.complete(process.await());
        } catch (ErrnoException | RuntimeException e) {
            child.completeExceptionally(e);
            status.completeExceptionally(e);
        }
    }

    private ChildProcess spawn() throws ErrnoException {
        List<byte[]> arguments = Inheritance.lastArguments(command);
        try {
            return ChildProcess.spawn(program, arguments, environment(), descriptors);
        } catch (ErrnoException e) {
            if (e.errno() != Errno.ENOEXEC) {
                throw e;
            }
            // A script without "#!" is the shell's, as with execvp.
            arguments.set(0, program.getBytes(StandardCharsets.UTF_8));
            arguments.addFirst("sh".getBytes(StandardCharsets.US_ASCII));
            return ChildProcess.spawn("/bin/sh", arguments, environment(), descriptors);
        }
    }

    /** Undoes the locale that bin/ktrail set for the JVM. */
    private static List<byte[]> environment() {
        List<byte[]> entries = Inheritance.environment();
        entries.removeIf(entry ->
                entry.length >= LC_ALL.length && Arrays.equals(entry, 0, LC_ALL.length, LC_ALL, 0, LC_ALL.length));
        for (String name : List.of("LC_ALL", "LANGUAGE")) {
            String callers = System.getProperty(CALLER_LOCALE + name);
            if (callers != null) {
                entries.add((name + "=" + callers).getBytes(StandardCharsets.UTF_8));
            }
        }
        return entries;
    }

    private <T> T unwrap(CompletableFuture<T> future) {
        try {
            return future.join();
        } catch (CompletionException e) {
            if (e.getCause() instanceof ErrnoException failure) {
                boolean missing = failure.errno() == Errno.ENOENT;
                String remedy = missing ? "its interpreter is missing" : "check that it runs without ktrail";
                throw new CommandException(command.getFirst(), failure.getMessage() + "; " + remedy, missing);
            }
            throw e;
        }
    }
}
