package dev.ktrail.output.metrics;

import dev.ktrail.format.KtrailException;
import dev.ktrail.output.metrics.HttpAnswer.Code;
import java.io.IOException;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/**
 * Serves {@code /metrics}, {@code /healthz} and {@code /readyz}. Metrics and readiness are each worked out on a thread
 * of their own, so that neither holds up another path.
 */
public final class Endpoint implements AutoCloseable {
    private static final int MOST_CONNECTIONS = 128;
    private static final int FEWEST_CONNECTIONS = 4;

    /** Descriptors of the limit for each connection of either kind: 32 in all under a limit of 1,024. */
    private static final int DESCRIPTOR_SHARE = 64;

    private final Metrics metrics;
    private final Supplier<List<String>> obstacles;
    private final ExecutorService scraper = worker("ktrail-metrics");
    private final ExecutorService checker = worker("ktrail-ready");
    private final HttpLoop loop;
    private final ListenAddress address;

    private Endpoint(ListenAddress wanted, Metrics metrics, Supplier<List<String>> obstacles) throws IOException {
        this.metrics = metrics;
        this.obstacles = obstacles;
        this.loop = HttpLoop.start(wanted.resolve(), limits(), this::route);
        this.address = new ListenAddress(wanted.host(), loop.port());
    }

    /**
     * Starts serving.
     *
     * @param obstacles why the service is not ready, a line each; called on a thread of the endpoint's
     */
    public static Endpoint open(ListenAddress address, Metrics metrics, Supplier<List<String>> obstacles) {
        try {
            return new Endpoint(address, metrics, obstacles);
        } catch (UnknownHostException e) {
            throw new KtrailException("cannot listen on " + address + ": the host is unknown; give an IP address", e);
        } catch (IOException e) {
            throw new KtrailException(
                    "cannot listen on " + address + ": " + e.getMessage() + "; choose a free port (`ss -ltnp` shows"
                            + " who has one) on an address of this host; ports below 1024 need CAP_NET_BIND_SERVICE",
                    e);
        }
    }

    /** With the port that was really bound. */
    public ListenAddress address() {
        return address;
    }

    private static HttpLoop.Limits limits() {
        long descriptors = Objects.requireNonNullElse(ProcessReadings.descriptorLimit(), Long.MAX_VALUE);
        int connections = Math.clamp(descriptors / DESCRIPTOR_SHARE, FEWEST_CONNECTIONS, MOST_CONNECTIONS);
        return new HttpLoop.Limits(connections, Duration.ofSeconds(20), Duration.ofSeconds(60));
    }

    /** One thread, started when first needed. By the time its queue is full, the oldest request has been dropped. */
    private static ExecutorService worker(String name) {
        return new ThreadPoolExecutor(
                1,
                1,
                0,
                TimeUnit.SECONDS,
                new ArrayBlockingQueue<>(MOST_CONNECTIONS),
                Thread.ofPlatform().name(name).daemon().factory(),
                new ThreadPoolExecutor.DiscardOldestPolicy());
    }

    private CompletableFuture<HttpAnswer> route(String path) {
        return switch (path) {
            case "/metrics" -> on(scraper, () -> new HttpAnswer(Code.OK, Metrics.CONTENT_TYPE, metrics.scrape()));
            case "/readyz" -> on(checker, this::readiness);
            case "/healthz" -> CompletableFuture.completedFuture(HttpAnswer.plain(Code.OK, "ok"));
            default ->
                CompletableFuture.completedFuture(HttpAnswer.plain(
                        path.equals("/") ? Code.OK : Code.NOT_FOUND, "ktrail serves /metrics, /healthz and /readyz"));
        };
    }

    private static CompletableFuture<HttpAnswer> on(ExecutorService worker, Supplier<HttpAnswer> answer) {
        return CompletableFuture.supplyAsync(
                () -> {
                    try {
                        return answer.get();
                    } catch (RuntimeException | Error e) {
                        return HttpAnswer.plain(Code.FAILED, "ktrail failed to answer: " + e);
                    }
                },
                worker);
    }

    private HttpAnswer readiness() {
        List<String> reasons = obstacles.get();
        return reasons.isEmpty()
                ? HttpAnswer.plain(Code.OK, "ready")
                : HttpAnswer.plain(Code.UNAVAILABLE, "not ready: " + String.join("; ", reasons));
    }

    @Override
    public void close() {
        loop.close();
        scraper.shutdown();
        checker.shutdown();
    }
}
