package dev.ktrail.output.metrics;

import static java.net.HttpURLConnection.HTTP_BAD_METHOD;
import static java.net.HttpURLConnection.HTTP_INTERNAL_ERROR;
import static java.net.HttpURLConnection.HTTP_NOT_FOUND;
import static java.net.HttpURLConnection.HTTP_OK;
import static java.net.HttpURLConnection.HTTP_UNAVAILABLE;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.ktrail.format.KtrailException;
import java.io.IOException;
import java.net.UnknownHostException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Supplier;

/**
 * Serves {@code /metrics}, {@code /healthz} and {@code /readyz}.
 *
 * <p>Each request has a thread of its own, and its answer is complete before the first byte is sent. A client that
 * stalls therefore holds its own thread and nothing else, until the server's time limit drops it.
 */
public final class Endpoint implements AutoCloseable {
    private static final String PLAIN_TEXT = "text/plain; charset=utf-8";
    private static final long STACK_BYTES = 512 << 10;

    /** The JDK's server reads these once. Its timers would otherwise wake an idle daemon every second. */
    private static final Map<String, String> SERVER_SETTINGS = Map.of(
            "jdk.httpserver.maxConnections", "256",
            "sun.net.httpserver.maxReqTime", "20",
            "sun.net.httpserver.maxRspTime", "60",
            "sun.net.httpserver.timerMillis", "10000",
            "sun.net.httpserver.clockTick", "30000",
            "sun.net.httpserver.idleInterval", "120",
            "sun.net.httpserver.maxReqHeaderSize", "16384",
            "sun.net.httpserver.nodelay", "true");

    private record Answer(int status, String contentType, String body) {
        static Answer plain(int status, String line) {
            return new Answer(status, PLAIN_TEXT, line + "\n");
        }
    }

    private final HttpServer server;
    private final ListenAddress address;
    private final Metrics metrics;
    private final Supplier<List<String>> obstacles;
    private final ExecutorService threads = Executors.newCachedThreadPool(Thread.ofPlatform()
            .name("ktrail-http")
            .daemon()
            .stackSize(STACK_BYTES)
            .factory());

    private Endpoint(HttpServer server, String host, Metrics metrics, Supplier<List<String>> obstacles) {
        this.server = server;
        this.address = new ListenAddress(host, server.getAddress().getPort());
        this.metrics = metrics;
        this.obstacles = obstacles;
    }

    /**
     * Starts serving.
     *
     * @param obstacles why the service is not ready, a line each; called on request threads
     */
    public static Endpoint open(ListenAddress address, Metrics metrics, Supplier<List<String>> obstacles) {
        SERVER_SETTINGS.forEach(System.getProperties()::putIfAbsent);
        Endpoint endpoint = new Endpoint(bind(address), address.host(), metrics, obstacles);
        endpoint.server.setExecutor(endpoint.threads);
        endpoint.server.createContext("/", endpoint::handle);
        endpoint.server.start();
        return endpoint;
    }

    /** With the port that was really bound. */
    public ListenAddress address() {
        return address;
    }

    private static HttpServer bind(ListenAddress address) {
        try {
            return HttpServer.create(address.resolve(), 0);
        } catch (UnknownHostException e) {
            throw new KtrailException("cannot listen on " + address + ": the host is unknown; give an IP address", e);
        } catch (IOException e) {
            throw new KtrailException(
                    "cannot listen on " + address + ": " + e.getMessage() + "; choose a free port (`ss -ltnp` shows"
                            + " who has one) on an address of this host; ports below 1024 need CAP_NET_BIND_SERVICE",
                    e);
        }
    }

    private void handle(HttpExchange exchange) throws IOException {
        try (exchange) {
            boolean head = exchange.getRequestMethod().equals("HEAD");
            Answer answer;
            if (head || exchange.getRequestMethod().equals("GET")) {
                answer = answer(String.valueOf(exchange.getRequestURI().getPath()));
            } else {
                exchange.getResponseHeaders().set("Allow", "GET, HEAD");
                answer = Answer.plain(HTTP_BAD_METHOD, "only GET and HEAD are served");
            }
            byte[] body = answer.body().getBytes(StandardCharsets.UTF_8);
            exchange.getResponseHeaders().set("Content-Type", answer.contentType());
            exchange.sendResponseHeaders(answer.status(), head ? -1 : body.length);
            if (!head) {
                exchange.getResponseBody().write(body);
            }
        }
    }

    private Answer answer(String path) {
        try {
            return switch (path) {
                case "/metrics" -> new Answer(HTTP_OK, Metrics.CONTENT_TYPE, metrics.scrape());
                case "/healthz" -> Answer.plain(HTTP_OK, "ok");
                case "/readyz" -> readiness();
                default ->
                    Answer.plain(
                            path.equals("/") ? HTTP_OK : HTTP_NOT_FOUND,
                            "ktrail serves /metrics, /healthz and /readyz");
            };
        } catch (RuntimeException e) {
            // The server would close the connection without a word.
            return Answer.plain(HTTP_INTERNAL_ERROR, "ktrail failed to answer: " + e);
        }
    }

    private Answer readiness() {
        List<String> reasons = obstacles.get();
        return reasons.isEmpty()
                ? Answer.plain(HTTP_OK, "ready")
                : Answer.plain(HTTP_UNAVAILABLE, "not ready: " + String.join("; ", reasons));
    }

    @Override
    public void close() {
        server.stop(0);
        threads.shutdown();
    }
}
