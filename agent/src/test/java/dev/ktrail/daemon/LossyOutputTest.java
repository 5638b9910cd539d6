package dev.ktrail.daemon;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.testing.Await;
import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class LossyOutputTest {
    @Test
    void aStalledReaderCostsWholeLinesThatAreCounted() {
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
            for (int at = 0; at < text.length; at += 7) {
                output.write(text, at, Math.min(7, text.length - at));
            }
            reading.complete(null);
            Await.until("the count of dropped lines", () -> dropped.get() > 0);
        }
        assertThat(read.toString(StandardCharsets.UTF_8).lines())
                .containsExactlyElementsOf(
                        IntStream.range(0, 100).mapToObj("line %04d"::formatted).toList());
        assertThat(dropped).hasValue(4900);
    }
}
