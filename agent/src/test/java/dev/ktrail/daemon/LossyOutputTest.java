package dev.ktrail.daemon;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.testing.Await;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class LossyOutputTest {
    @Test
    void aStalledReaderCostsWholeLinesThatAreCounted() throws IOException {
        CompletableFuture<Void> reading = new CompletableFuture<>();
        ByteArrayOutputStream read = new ByteArrayOutputStream() {
            @Override
            public void write(byte[] bytes) {
                reading.join();
                write(bytes, 0, bytes.length);
            }
        };
        AtomicLong dropped = new AtomicLong();
        try (LossyOutput output = new LossyOutput("test-output", read, 1000, dropped::addAndGet)) {
            byte[] text = IntStream.range(0, 5000)
                    .mapToObj("line %04d\n"::formatted)
                    .collect(Collectors.joining())
                    .getBytes(StandardCharsets.UTF_8);
            OutputStream lines = output.lines("");
            for (int at = 0; at < text.length; at += 7) {
                lines.write(text, at, Math.min(7, text.length - at));
            }
            assertThat(output.awaitBacklog(999, System.nanoTime())).isFalse();
            assertThat(output.awaitBacklog(1000, System.nanoTime())).isTrue();
            reading.complete(null);
            Await.until("the count of dropped lines", () -> dropped.get() > 0);
        }
        assertThat(read.toString(StandardCharsets.UTF_8).lines())
                .containsExactlyElementsOf(
                        IntStream.range(0, 100).mapToObj("line %04d"::formatted).toList());
        assertThat(dropped).hasValue(4900);
    }

    @Test
    void theHalfLinesOfTwoWritersDoNotMix() throws IOException {
        ByteArrayOutputStream read = new ByteArrayOutputStream();
        try (LossyOutput output = new LossyOutput("test-output", read, 1000, _ -> {})) {
            OutputStream hits = output.lines("<6>");
            hits.write("one\ntw".getBytes(StandardCharsets.UTF_8));
            output.print("a warning\n");
            hits.write("o\n".getBytes(StandardCharsets.UTF_8));
        }
        assertThat(read.toString(StandardCharsets.UTF_8)).isEqualTo("<6>one\na warning\n<6>two\n");
    }
}
