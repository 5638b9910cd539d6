package dev.ktrail.testing;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.locks.LockSupport;

/** Polls a condition, ever less often, and fails the test if it never holds. */
public final class Await {
    /** Generous, because tests share their machine: it bounds a failure and says nothing about speed. */
    public static final Duration PATIENCE = Duration.ofMinutes(6);

    private static final long LONGEST_PAUSE_NANOS = Duration.ofMillis(250).toNanos();

    private Await() {}

    public static void until(String what, Callable<Boolean> condition) {
        until(what, PATIENCE, condition);
    }

    public static void until(String what, Duration timeout, Callable<Boolean> condition) {
        value(what, timeout, () -> condition.call() ? Optional.of(true) : Optional.empty());
    }

    public static <T> T value(String what, Callable<Optional<T>> attempt) {
        return value(what, PATIENCE, attempt);
    }

    /** Returns the first value that {@code attempt} yields. An exception counts as "not yet"; an assertion fails. */
    public static <T> T value(String what, Duration timeout, Callable<Optional<T>> attempt) {
        long deadline = System.nanoTime() + timeout.toNanos();
        Exception last = null;
        for (long pause = 2_000_000; ; pause = Math.min(pause * 3 / 2, LONGEST_PAUSE_NANOS)) {
            try {
                Optional<T> value = attempt.call();
                if (value.isPresent()) {
                    return value.get();
                }
            } catch (Exception e) {
                last = e;
            }
            if (System.nanoTime() - deadline > 0 || Thread.currentThread().isInterrupted()) {
                throw new AssertionError("waited " + timeout.toSeconds() + " s in vain for " + what, last);
            }
            LockSupport.parkNanos(pause);
        }
    }
}
