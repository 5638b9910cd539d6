package dev.ktrail.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** The host's end of containers/guest/boot and serve. Guest and lock both end when this JVM does, however it ends. */
final class Emulator implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofMinutes(12);

    private static @Nullable Process lockHolder;

    private final Process process;
    private final Path jobs;
    private final Path log;
    private int lastJob;

    Emulator(Kernel kernel, Path shared, Map<String, String> settings) {
        jobs = shared.resolve(".jobs");
        log = shared.resolve(".emulator-log");
        ProcessBuilder builder = new ProcessBuilder(Kernel.rig("boot").toString(), kernel.toString(), shared.toString())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile());
        builder.environment().putAll(settings);
        try {
            takeLock();
            process = builder.start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        Await.until("kernel " + kernel + " to boot", PATIENCE.multipliedBy(2), () -> {
            requireUp();
            return Files.exists(jobs.resolve("ready"));
        });
    }

    private static synchronized void takeLock() throws IOException {
        if (lockHolder == null) {
            lockHolder = new ProcessBuilder(Kernel.rig("lock").toString(), "sh", "-c", "echo; exec cat").start();
            if (lockHolder.getInputStream().read() < 0) {
                throw new IOException(new String(lockHolder.getErrorStream().readAllBytes(), StandardCharsets.UTF_8));
            }
        }
    }

    boolean isUp() {
        return process.isAlive();
    }

    synchronized Running start(String script) {
        requireUp();
        String name = Integer.toString(++lastJob);
        try {
            Path job = Files.createDirectory(jobs.resolve(name));
            Files.writeString(job.resolve("command"), script);
            process.getOutputStream().write((name + "\n").getBytes(StandardCharsets.US_ASCII));
            process.getOutputStream().flush();
            return new Job(script, job);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    String console() {
        return Running.read(log) + Running.read(jobs.resolve("console"));
    }

    @Override
    public void close() {
        process.destroy();
        process.onExit().join();
    }

    private void requireUp() {
        if (!isUp()) {
            throw new AssertionError("the guest has died:\n" + console());
        }
    }

    private final class Job extends Running {
        private final Path folder;

        Job(String script, Path folder) {
            super(script, folder.resolve("stdout"), folder.resolve("stderr"), PATIENCE);
            this.folder = folder;
        }

        @Override
        public long pid() {
            return Await.value(
                    "a pid", PATIENCE, () -> number("pid").stream().boxed().findAny());
        }

        @Override
        public void signal(String name) {
            if (isAlive()) {
                start("kill -s " + name + " " + pid()).await();
            }
        }

        @Override
        protected OptionalInt status() {
            return number("status");
        }

        @Override
        public void close() {
            if (isUp() && isAlive()) {
                start("kill -s KILL -- -" + pid()).await();
                await();
            }
        }

        private OptionalInt number(String file) {
            String text = read(folder.resolve(file));
            if (text.endsWith("\n")) {
                return OptionalInt.of(Integer.parseInt(text.strip()));
            }
            requireUp();
            return OptionalInt.empty();
        }
    }
}
