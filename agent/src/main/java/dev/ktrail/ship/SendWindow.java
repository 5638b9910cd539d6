package dev.ktrail.ship;

import dev.ktrail.format.KtrailException;
import dev.ktrail.output.hooks.Severity;
import dev.ktrail.output.metrics.Metrics;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * A bounded window of messages on their way. While they cannot be delivered the reading thread waits here, so the
 * recording itself is the queue. Metrics and readiness may be read from any thread.
 */
public final class SendWindow implements Metrics.Binder {
    private static final int WINDOW_BYTES = 1 << 20;
    private static final Duration FIRST_PAUSE = Duration.ofMillis(500);
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(30);

    private final Destination destination;
    private final boolean persistent;
    private final BiConsumer<Severity, String> log;
    private final List<Message> window = new ArrayList<>();
    private final AtomicLong failures = new AtomicLong();
    private final AtomicLong delivered = new AtomicLong();
    private int windowBytes;
    private volatile @Nullable Message oldest;
    private volatile @Nullable String trouble;

    /** @param persistent whether to try until it works, rather than throw at the first failure */
    public SendWindow(Destination destination, boolean persistent, BiConsumer<Severity, String> log) {
        this.destination = destination;
        this.persistent = persistent;
        this.log = log;
    }

    void add(Message message) {
        window.add(message);
        oldest = window.getFirst();
        windowBytes += message.json().length;
        if (windowBytes >= WINDOW_BYTES) {
            flush();
        }
    }

    /** Returns once everything added has been acknowledged. */
    void flush() {
        insist(() -> {
            if (!window.isEmpty()) {
                destination.deliver(List.copyOf(window));
                acknowledged(window.size());
            }
        });
        windowBytes = 0;
    }

    /** Repeats a step of shipping until it no longer throws a {@link Destination.Failure}. */
    void insist(Runnable step) {
        for (Duration pause = FIRST_PAUSE; ; pause = longer(pause)) {
            try {
                step.run();
                break;
            } catch (Destination.Failure failure) {
                acknowledged(failure.acknowledged());
                failed(failure, pause);
            }
        }
        if (trouble != null) {
            trouble = null;
            log.accept(Severity.INFO, "shipping again");
        }
    }

    public long delivered() {
        return delivered.get();
    }

    /** Why shipping is held up; empty if it is not. */
    public List<String> obstacles() {
        String reason = trouble;
        return reason == null ? List.of() : List.of(reason);
    }

    @Override
    public void bindTo(Metrics metrics) {
        metrics.gauge(
                "ktrail_ship_lag_seconds",
                "Age of the oldest message that awaits acknowledgement; 0 if none.",
                this::lagSeconds);
        metrics.counter("ktrail_ship_failures_total", "Attempts to deliver that failed.", failures::get);
        metrics.counter("ktrail_ship_messages_total", "Messages acknowledged.", delivered::get);
    }

    private double lagSeconds() {
        Message waiting = oldest;
        return waiting == null ? 0 : Math.max(0, System.currentTimeMillis() / 1e3 - waiting.wallNs() / 1e9);
    }

    private void acknowledged(int count) {
        window.subList(0, count).clear();
        delivered.addAndGet(count);
        oldest = window.isEmpty() ? null : window.getFirst();
    }

    private void failed(Destination.Failure failure, Duration pause) {
        failures.incrementAndGet();
        if (!persistent) {
            throw failure;
        }
        String reason = String.valueOf(failure.getMessage());
        if (!reason.equals(trouble)) {
            log.accept(Severity.WARNING, reason + ". Trying again");
        }
        trouble = reason;
        try {
            Thread.sleep(pause);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new KtrailException("shipping was interrupted", e);
        }
    }

    private static Duration longer(Duration pause) {
        Duration doubled = pause.multipliedBy(2);
        return doubled.compareTo(LONGEST_PAUSE) < 0 ? doubled : LONGEST_PAUSE;
    }
}
