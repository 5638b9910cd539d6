package dev.ktrail.testing;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.stream.Collectors;

/**
 * A Debian kernel under emulation, in which tests are root.
 *
 * <p>Scripts are bash and stop at their first failure. They start in /scratch, a tmpfs, with {@code ktrail} on their
 * PATH. The guest sees the host's files at their own paths, as they were when it first looked; what it writes stays in
 * the guest, except under {@link #shared()}, which scripts know as {@code $SHARED}.
 */
public final class Guest implements AutoCloseable {
    /** Undoes what a test, above all a failed one, may have left switched on. */
    private static final String RESET = """
            cd /sys/kernel/tracing
            for instance in instances/*/; do [ ! -d "$instance" ] || rmdir "$instance"; done
            [ "$(< current_tracer)" = nop ] || echo nop > current_tracer
            echo 0 > events/enable
            : > set_ftrace_filter; : > set_ftrace_notrace; : > dynamic_events
            echo 1 > /proc/sys/kernel/ftrace_enabled
            echo 0 > /proc/sys/kernel/sched_schedstats
            for cpu in /sys/devices/system/cpu/cpu[1-9]*; do [ ! -d "$cpu" ] || echo 1 > "$cpu/online"; done
            [ -z "$(< enabled_functions)" ]
            find /scratch -mindepth 1 -delete
            """;

    private final Kernel kernel;
    private final Path shared = Scratch.directory("guest");
    private final Emulator emulator;
    private final List<Running> started = new ArrayList<>();
    private final Map<String, FutureTask<?>> scenarios = new HashMap<>();
    private int fetched;

    private Guest(Kernel kernel, Map<String, String> settings) {
        this.kernel = kernel;
        this.emulator = new Emulator(kernel, shared, settings);
    }

    /** A boot of the test's own, for what would spoil a shared guest. Close it. */
    public static Options fresh(Kernel kernel) {
        return new Options(kernel);
    }

    public Kernel kernel() {
        return kernel;
    }

    /** A folder that both sides can write, at the same path. It cannot hold a recording in the making. */
    public Path shared() {
        return shared;
    }

    /** Runs a script to its end, whatever its status. */
    public Result run(String script) {
        try (Running running = emulator.start(script)) {
            return running.await();
        }
    }

    /** Runs a script that must succeed, and returns its stdout less surrounding white space. */
    public String sh(String script) {
        return run(script).ok().stdout().strip();
    }

    /** Starts a script. Its pid is the program's if it is one plain command or ends in {@code exec}. */
    public Running start(String script) {
        Running running = emulator.start(script);
        started.add(running);
        return running;
    }

    /** Starts {@code ktrail record} and waits until every event is live. Arguments are as for {@link Command}. */
    public Running record(Object... args) {
        return start("exec ktrail record " + quote(args)).awaitRecording();
    }

    /** Copies a file or folder, such as a recording, out of the guest and returns the copy. */
    public Path fetch(String path) {
        Path copy = shared.resolve("fetched-" + ++fetched).resolve(Path.of(path).getFileName());
        sh("mkdir " + quote(copy.getParent()) + "; cp -r --sparse=always " + quote(path, copy));
        return copy;
    }

    /** Builds a module on the host (see {@link Kernel#module}) and loads it. The test unloads it. */
    public void insmod(String resource, String... parameters) {
        sh("insmod " + quote(kernel.module(resource), parameters));
    }

    /** Plays a scenario once in this guest, so that several tests can examine its outcome, or share its failure. */
    @SuppressWarnings("unchecked")
    public <T> T once(String name, Callable<T> scenario) {
        FutureTask<?> task = scenarios.computeIfAbsent(name, _ -> new FutureTask<>(scenario));
        task.run();
        try {
            return (T) task.get();
        } catch (ExecutionException | InterruptedException e) {
            throw new AssertionError("scenario '" + name + "' failed: " + e.getMessage(), e);
        }
    }

    /** What the kernel has printed. */
    public String console() {
        return emulator.console();
    }

    /** Words for a script, each in single quotes. */
    public static String quote(Object... words) {
        return Command.flatten(words)
                .map(word -> "'" + word.replace("'", "'\\''") + "'")
                .collect(Collectors.joining(" "));
    }

    @Override
    public void close() {
        emulator.close();
    }

    boolean isUp() {
        return emulator.isUp();
    }

    /** Returns whether the guest is fit for another test class. */
    boolean reset() {
        started.forEach(Running::close);
        started.clear();
        return run(RESET).status() == 0;
    }

    public static final class Options {
        private final Kernel kernel;
        private final Map<String, String> settings = new HashMap<>();

        private Options(Kernel kernel) {
            this.kernel = kernel;
            settings.put("GUEST_DIST", Ktrail.dist().toString());
        }

        public Options cpus(int count) {
            settings.put("GUEST_CPUS", Integer.toString(count));
            return this;
        }

        /** Such as {@code 512M}. */
        public Options memory(String size) {
            settings.put("GUEST_MEMORY", size);
            return this;
        }

        /** Kernel arguments, such as {@code maxcpus=1}. */
        public Options append(String arguments) {
            settings.merge("GUEST_APPEND", arguments, (some, more) -> some + " " + more);
            return this;
        }

        /** {@code none}, {@code integrity} or {@code confidentiality}. */
        public Options lockdown(String mode) {
            return mode.equals("none") ? this : append("lockdown=" + mode);
        }

        /** With systemd as the first process. */
        public Options systemd() {
            settings.put("GUEST_INIT", "systemd");
            return this;
        }

        public Guest boot() {
            return new Guest(kernel, settings);
        }
    }
}
