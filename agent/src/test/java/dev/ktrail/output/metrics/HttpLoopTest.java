package dev.ktrail.output.metrics;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.testing.Await;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class HttpLoopTest {
    private static final Duration LONG = Duration.ofDays(1);
    private static final Duration BRIEF = Duration.ofMillis(1);
    private static final String REQUEST = "GET / HTTP/1.1\r\n\r\n";

    private final CompletableFuture<HttpAnswer> answer = new CompletableFuture<>();

    @Test
    void theOldestSilentClientMakesRoomAndOneThatHasAskedStays() throws IOException {
        try (HttpLoop loop = start(LONG, LONG);
                Socket asking = send(loop, REQUEST)) {
            Await.until("the request to be read", () -> answer.getNumberOfDependents() > 0);
            try (Socket oldest = send(loop, "");
                    Socket _ = send(loop, "")) {
                assertThat(rest(oldest)).isEmpty();
            }
            answer.complete(HttpAnswer.plain(HttpAnswer.Code.OK, "late"));
            assertThat(rest(asking)).endsWith("\r\n\r\nlate\n");
        }
    }

    @Test
    void aSilentClientIsDroppedInTheEnd() throws IOException {
        try (HttpLoop loop = start(BRIEF, LONG);
                Socket silent = send(loop, "")) {
            assertThat(rest(silent)).isEmpty();
        }
    }

    @Test
    void anOverdueAnswerIsCancelled() throws IOException {
        try (HttpLoop loop = start(LONG, BRIEF);
                Socket asking = send(loop, REQUEST)) {
            assertThat(rest(asking)).isEmpty();
            assertThat(answer).isCancelled();
        }
    }

    @Test
    void aRequestThatIsTooLongIsDropped() throws IOException {
        try (HttpLoop loop = start(LONG, LONG);
                Socket endless = send(loop, "x".repeat((16 << 10) + 1))) {
            assertThat(rest(endless)).isEmpty();
        }
    }

    private HttpLoop start(Duration toSend, Duration toReceive) throws IOException {
        InetSocketAddress address = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
        return HttpLoop.start(address, new HttpLoop.Limits(1, toSend, toReceive), _ -> answer);
    }

    private static Socket send(HttpLoop loop, String text) throws IOException {
        Socket client = new Socket(InetAddress.getLoopbackAddress(), loop.port());
        client.setSoTimeout((int) Await.PATIENCE.toMillis());
        client.getOutputStream().write(text.getBytes(US_ASCII));
        return client;
    }

    private static String rest(Socket client) throws IOException {
        return new String(client.getInputStream().readAllBytes(), US_ASCII);
    }
}
