package dev.ktrail.output.metrics;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ktrail.format.KtrailException;
import dev.ktrail.format.UsageException;
import dev.ktrail.testing.Await;
import dev.ktrail.testing.Scrape;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class EndpointTest {
    private final Metrics metrics = new Metrics("1");
    private final List<String> obstacles = new CopyOnWriteArrayList<>();
    private final Endpoint endpoint = Endpoint.open(ListenAddress.parse("0"), metrics, () -> obstacles);
    private final int port = endpoint.address().port();
    private final List<Socket> clients = new ArrayList<>();

    @AfterEach
    void close() throws IOException {
        for (Socket client : clients) {
            client.close();
        }
        endpoint.close();
    }

    @Test
    void readinessFollowsTheObstaclesAndHealthDoesNot() {
        assertThat(Scrape.get(port, "/readyz")).isEqualTo(new Scrape(200, "ready\n"));
        obstacles.add("the disk is full");
        assertThat(Scrape.get(port, "/readyz")).isEqualTo(new Scrape(503, "not ready: the disk is full\n"));
        assertThat(Scrape.get(port, "/healthz").status()).isEqualTo(200);
    }

    @ParameterizedTest
    @CsvSource({
        "GET /metrics?x=1, 200",
        "HEAD /metrics, 200",
        "GET /metricsx, 404",
        "POST /metrics, 405",
        "GET /%zz, 400",
        "GET, 400",
        "GET http://x/health%7a, 200"
    })
    void answersOnlyWhatItServes(String request, int status) throws IOException {
        assertThat(answer(request + " HTTP/1.0\r\n\r\n")).startsWith("HTTP/1.1 " + status);
    }

    @Test
    void headHasTheLengthAndNoBody() throws IOException {
        assertThat(answer("HEAD /healthz HTTP/1.1\n\n"))
                .contains("Content-Length: 3\r\n")
                .endsWith("\r\n\r\n");
    }

    @Test
    void aRequestMayComeByteByByte() throws IOException {
        Socket slow = send("");
        slow.setTcpNoDelay(true);
        for (byte next : "GET /healthz HTTP/1.1\r\nHost: x\r\n\r\n".getBytes(US_ASCII)) {
            slow.getOutputStream().write(next);
            assertThat(Scrape.get(port, "/healthz").status()).isEqualTo(200);
        }
        assertThat(new String(slow.getInputStream().readAllBytes(), US_ASCII)).endsWith("\r\n\r\nok\n");
    }

    @Test
    void aStuckScrapeHoldsUpNoOtherPath() throws IOException {
        CompletableFuture<Number> value = new CompletableFuture<>();
        metrics.gauge("test_stuck", "Help.", value::join);
        Socket scraper = send("GET /metrics HTTP/1.0\r\n\r\n");
        Await.until("the scrape to stick", () -> value.getNumberOfDependents() > 0);
        assertThat(Scrape.get(port, "/healthz").status()).isEqualTo(200);
        assertThat(Scrape.get(port, "/readyz").status()).isEqualTo(200);
        value.complete(7);
        assertThat(new String(scraper.getInputStream().readAllBytes(), US_ASCII))
                .contains("test_stuck 7.0");
    }

    @Test
    void stuckClientsDoNotHoldUpOthers() throws IOException {
        // More than the sockets' buffers hold, so that the answer's write blocks.
        AtomicBoolean huge = new AtomicBoolean(true);
        metrics.of(() -> "x".repeat(huge.get() ? 16 << 20 : 1))
                .gauges("test_padding", "Help.", List.of("text"), (text, rows) -> rows.put(1, text));
        Socket neverReads = send("GET /metrics HTTP/1.1\r\nHost: x\r\n\r\n");
        Await.until("the answer to begin", () -> neverReads.getInputStream().available() > 0);
        huge.set(false);
        for (int i = 0; i < 20; i++) {
            send("GET /metrics HTTP/1.1\r\nHo");
        }

        assertThat(Scrape.metrics(port).series()).containsKey("test_padding{text=\"x\"}");
        assertThat(neverReads.getInputStream().readNBytes(16 << 20))
                .as("the stuck client was still being served")
                .hasSize(16 << 20);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "GET /metrics HTTP/1.1\r\nHo", "GET /healthz HTTP/1.1\r\n\r\n"})
    void aCrowdThatNeverLeavesShutsNobodyOutAndCostsLittle(String said) throws IOException {
        int crowd = 2000;
        Map<String, Double> before = Scrape.metrics(port).series();
        for (int i = 0; i < crowd; i++) {
            send(said);
        }

        assertThat(answer("GET /healthz HTTP/1.0\r\n\r\n")).startsWith("HTTP/1.1 200");
        assertThat(answer("GET /readyz HTTP/1.0\r\n\r\n")).startsWith("HTTP/1.1 200");
        Map<String, Double> after = Scrape.metrics(port).series();
        // The clients' ends are in this process too.
        assertThat(after.get("process_open_fds") - crowd).isLessThan(before.get("process_open_fds") + 300);
        assertThat(after.get("process_threads")).isLessThan(before.get("process_threads") + 10);
    }

    @Test
    void aFailingSourceIsAnErrorAndNotSilence() {
        metrics.gauge("test_broken", "Help.", () -> {
            throw new IllegalStateException("broken");
        });
        Scrape scrape = Scrape.metrics(port);
        assertThat(scrape.status()).isEqualTo(500);
        assertThat(scrape.text()).contains("broken");
    }

    @Test
    void aBusyPortIsNamedWithItsRemedy() {
        assertThatThrownBy(() -> Endpoint.open(endpoint.address(), metrics, List::of))
                .isInstanceOf(KtrailException.class)
                .hasMessageContainingAll("cannot listen on 127.0.0.1:" + port, "choose a free port");
    }

    @ParameterizedTest
    @CsvSource({"9977, 127.0.0.1:9977", "LocalHost:1, 127.0.0.1:1", ":80, :80", "[::1]:80, [::1]:80", "a.b:8, a.b:8"})
    void readsAddresses(String text, String meaning) {
        assertThat(ListenAddress.parse(text)).hasToString(meaning);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "localhost", "127.0.0.1", "::1:80", "a:65536", "a:-1", "http://a:80"})
    void refusesWhatIsNoAddress(String text) {
        assertThatThrownBy(() -> ListenAddress.parse(text)).isInstanceOf(UsageException.class);
    }

    private String answer(String request) throws IOException {
        return new String(send(request).getInputStream().readAllBytes(), US_ASCII);
    }

    private Socket send(String request) throws IOException {
        Socket client = new Socket();
        clients.add(client);
        client.setReceiveBufferSize(64 << 10);
        client.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
        client.getOutputStream().write(request.getBytes(US_ASCII));
        return client;
    }
}
