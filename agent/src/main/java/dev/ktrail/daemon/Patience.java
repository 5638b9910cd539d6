package dev.ktrail.daemon;

import dev.ktrail.format.KtrailException;
import java.time.Duration;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Waits, during the start, for what a hung disk or a kernel lock may hold up for ever.
 *
 * @param stopReason null until the recorder is told to stop
 */
record Patience(Supplier<@Nullable String> stopReason, Consumer<String> log) {
    private static final Duration ROUND = Duration.ofSeconds(5);
    private static final int SILENT_ROUNDS = 12;

    @FunctionalInterface
    interface Wait {
        /** False if the time ran out. */
        boolean isOver(Duration timeout) throws InterruptedException;
    }

    /** @throws KtrailException if the recorder is told to stop, and has then waited a whole round in vain */
    void await(String what, Wait wait) throws InterruptedException {
        for (int round = 1; ; round++) {
            String reason = stopReason.get();
            if (wait.isOver(ROUND)) {
                return;
            }
            if (reason != null) {
                throw new KtrailException("stopped (" + reason + ") while waiting for " + what);
            }
            if (round == SILENT_ROUNDS) {
                log.accept("still waiting for " + what + "; /proc/PID/task/*/stack shows where");
            }
        }
    }
}
