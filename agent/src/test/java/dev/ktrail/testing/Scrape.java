package dev.ktrail.testing;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** An HTTP answer, and its body read as Prometheus's text format. A series is spelt as there: {@code a{b="c"}}. */
public record Scrape(int status, String text) {

    /** Fetches from a server on this machine's loopback. */
    public static Scrape get(int port, String path) {
        try {
            HttpURLConnection connection = (HttpURLConnection)
                    URI.create("http://127.0.0.1:" + port + path).toURL().openConnection(Proxy.NO_PROXY);
            connection.setReadTimeout((int) Await.PATIENCE.toMillis());
            int status = connection.getResponseCode();
            try (InputStream body = status < 400 ? connection.getInputStream() : connection.getErrorStream()) {
                return new Scrape(status, new String(body.readAllBytes(), StandardCharsets.UTF_8));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static Scrape metrics(int port) {
        return get(port, "/metrics");
    }

    /** From a guest's loopback. */
    public static Scrape metrics(Guest guest, int port) {
        return new Scrape(200, guest.sh("curl -fsS 127.0.0.1:" + port + "/metrics") + "\n");
    }

    /** The port that a program, told to listen on port 0, says it has. */
    public static int port(Running program) {
        return Integer.parseInt(program.awaitStderr("/metrics").replaceAll(".*:(\\d+)/metrics.*", "$1"));
    }

    /** Waits for a series to have a value, and returns the scrape in which it did. */
    public static Scrape await(int port, String series, double value) {
        return await(() -> metrics(port), series, value);
    }

    public static Scrape await(Supplier<Scrape> scraper, String series, double value) {
        return Await.value(series + " to be " + value, () -> {
            Scrape scrape = scraper.get();
            if (!Double.valueOf(value).equals(scrape.series().get(series))) {
                throw new IllegalStateException("the last scrape was:\n" + scrape.text());
            }
            return Optional.of(scrape);
        });
    }

    public Map<String, Double> series() {
        return text.lines()
                .filter(Predicate.not(line -> line.isEmpty() || line.startsWith("#")))
                .collect(Collectors.toMap(
                        line -> line.substring(0, line.lastIndexOf(' ')),
                        line -> Double.valueOf(line.substring(line.lastIndexOf(' ') + 1)),
                        (first, second) -> {
                            throw new AssertionError("a series occurs twice in:\n" + text);
                        },
                        TreeMap::new));
    }

    /** Fails unless {@code promtool check metrics} finds nothing to say. */
    public Scrape linted() throws IOException {
        Path file = Files.writeString(Scratch.directory("scrape").resolve("metrics"), text);
        Command.of("promtool", "check", "metrics").stdin(file).run().ok();
        return this;
    }
}
