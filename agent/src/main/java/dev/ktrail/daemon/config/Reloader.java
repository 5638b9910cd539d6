package dev.ktrail.daemon.config;

import dev.ktrail.format.KtrailException;
import dev.ktrail.output.metrics.Metrics;
import java.io.File;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;

/** Rereads the file when run, as on SIGHUP, and says what came of it. A fault leaves the running configuration. */
public final class Reloader implements Runnable {
    /** What is configured. */
    public interface Target {
        /** Applies all that can change, or throws a {@link KtrailException} with nothing changed. */
        void apply(Config config);

        /** By key, what a start with this configuration would fix for good; flags count, so they mask a change. */
        Map<String, ?> fixed(Config config);
    }

    private final Path file;
    private final Target target;
    private final Consumer<String> news;
    private final Consumer<String> warnings;
    private final Map<String, ?> running;
    private volatile boolean successful = true;
    private volatile boolean restartNeeded;

    public Reloader(Path file, Config first, Target target, Consumer<String> news, Consumer<String> warnings) {
        this.file = file;
        this.target = target;
        this.news = news;
        this.warnings = warnings;
        this.running = target.fixed(first);
    }

    /** One at a time, so that the last to finish has read the newest file. */
    @Override
    public synchronized void run() {
        try {
            File plain = file.toFile();
            if (plain.exists() && plain.length() == 0) {
                // Most likely it is being written, or the disk was full. Obeying would drop every probe and rule.
                throw new KtrailException(file + " is empty; write a comment in it if that is meant");
            }
            Config config = ConfigFile.read(file);
            Map<String, ?> wanted = target.fixed(config);
            target.apply(config);
            List<String> changed = running.keySet().stream()
                    .filter(key -> !Objects.equals(running.get(key), wanted.get(key)))
                    .toList();
            successful = true;
            restartNeeded = !changed.isEmpty();
            if (restartNeeded) {
                warnings.accept(
                        "reloaded " + file + ", but it takes a restart to change " + String.join(", ", changed));
            } else {
                news.accept("reloaded " + file);
            }
        } catch (RuntimeException e) {
            successful = false;
            warnings.accept("reload failed, so the running configuration stays: "
                    + (e instanceof KtrailException ? e.getMessage() : "please report this: " + e));
        }
    }

    public Metrics.Binder readings() {
        return metrics -> {
            metrics.flag(
                    "ktrail_config_last_reload_successful",
                    "0 if the file was refused when it was last read.",
                    () -> successful);
            metrics.flag(
                    "ktrail_config_restart_needed",
                    "1 if the file has changes that take a restart.",
                    () -> restartNeeded);
        };
    }
}
