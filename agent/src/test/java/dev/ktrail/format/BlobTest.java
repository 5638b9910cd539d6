package dev.ktrail.format;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BlobTest {

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 65_535, 65_536, 65_537, 200_000})
    void givesBackItsContent(int size) throws IOException {
        byte[] content = content(size);
        Blob blob = Blob.of(content);

        assertThat(blob.intact()).isTrue();
        assertThat(blob.size()).isEqualTo(size);
        assertThat(blob.open().readAllBytes()).isEqualTo(content);
    }

    @Test
    void isNamedByContentHoweverThatArrived() {
        byte[] content = content(100_000);
        Blob pieces = new BlobBuilder()
                .append(content, 0, 7)
                .append(content, 7, content.length - 7)
                .build();

        assertThat(pieces.name()).isEqualTo(Blob.of(content).name()).matches("[0-9a-f]{32}");
        assertThat(pieces.name()).isNotEqualTo(Blob.of(content(100_001)).name());
    }

    @Test
    void aFlippedBitCostsOneChunk() {
        byte[] content = content(3 * Blob.CHUNK_BYTES);
        byte[] stored = encoded(Blob.of(content));
        stored[stored.length / 2] ^= 1;
        Blob blob = Blob.stored("x", () -> ByteBuffer.wrap(stored));

        assertThat(blob.intact()).isFalse();
        assertThat(blob.chunk(1)).isNull();
        assertThat(blob.chunk(2)).isEqualTo(Arrays.copyOfRange(content, 2 * Blob.CHUNK_BYTES, content.length));
    }

    @Test
    void noticesAnyFlipOrCut() {
        byte[] stored = encoded(Blob.of(content(300)));
        for (int at = 0; at < stored.length; at++) {
            byte[] flipped = stored.clone();
            flipped[at] ^= 4;
            byte[] cut = Arrays.copyOf(stored, at);

            assertThat(Blob.stored("x", () -> ByteBuffer.wrap(flipped)).intact())
                    .as("flipped at %d", at)
                    .isFalse();
            assertThat(Blob.stored("x", () -> ByteBuffer.wrap(cut)).intact())
                    .as("cut at %d", at)
                    .isFalse();
        }
    }

    private static byte[] encoded(Blob blob) {
        byte[] bytes = new byte[blob.encoded().remaining()];
        blob.encoded().get(bytes);
        return bytes;
    }

    private static byte[] content(int size) {
        byte[] content = new byte[size];
        new Random(5).nextBytes(content);
        return content;
    }
}
