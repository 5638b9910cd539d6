package dev.ktrail.journal.frame;

import static org.assertj.core.api.Assertions.assertThat;

import com.github.luben.zstd.Zstd;
import com.sun.management.ThreadMXBean;
import dev.ktrail.format.Batch;
import dev.ktrail.format.DamagedException;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.delta.DeltaDecoder;
import dev.ktrail.format.delta.DeltaEncoder;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class CodecTest {
    private final FrameEncoder encoder = new FrameEncoder();
    private final FrameDecoder decoder = new FrameDecoder();

    @AfterEach
    void close() {
        encoder.close();
        decoder.close();
    }

    @Test
    void anyBytesComeBackUnchanged() {
        Set<Integer> codecs = new HashSet<>();
        for (int seed = 0; seed < 600; seed++) {
            ByteBuffer records = randomRecords(new Random(seed * 7919L));

            Frame frame = encoder.encode(SampleBatches.header(), records);

            codecs.add(frame.codec());
            assertThat(decoder.payload(frame)).as("seed %d", seed).isEqualTo(records);
            assertThat(frame.length()).isLessThanOrEqualTo(Frame.HEADER_BYTES + records.limit());
        }
        assertThat(codecs).containsExactlyInAnyOrder(Frame.PLAIN, Frame.ZSTD, Frame.DELTA_ZSTD);
    }

    @Test
    void aFullBatchWithRunsOfAlikeRecordsComesBackUnchanged() {
        for (int seed = 0; seed < 60; seed++) {
            Random random = new Random(seed * 7919L);
            ByteBuffer records = runsOfRecords(random, 1 << random.nextInt(13));

            Frame frame = encoder.encode(SampleBatches.header(), records);

            assertThat(frame.codec()).as("seed %d", seed).isEqualTo(Frame.DELTA_ZSTD);
            assertThat(decoder.payload(frame)).as("seed %d", seed).isEqualTo(records);
        }
    }

    /** The coding of noise is longer than the noise, which the format does not allow. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aBatchThatTheDrainHasCodedComesBackUnchanged(boolean noise) {
        ByteBuffer records = ByteBuffer.allocate(800 * 50).order(ByteOrder.LITTLE_ENDIAN);
        Random random = new Random(1);
        for (int word = 0; records.hasRemaining(); word++) {
            records.putLong(word % 100 == 0 ? 800L << 48 | 9 : noise ? random.nextLong() : word);
        }
        DeltaEncoder delta = new DeltaEncoder();
        delta.encode(records.flip());
        ByteBuffer coded = ByteBuffer.allocate(delta.length()).order(ByteOrder.LITTLE_ENDIAN);
        delta.writeTo(coded);

        Frame frame = encoder.encode(
                SampleBatches.header(),
                new Batch.Records(RecordStream.SAMPLES, 0, 0, 0, 50, false, coded, records.limit()));

        assertThat(frame.codec() == Frame.DELTA_ZSTD).isNotEqualTo(noise);
        assertThat(decoder.payload(frame)).isEqualTo(records);
    }

    /** The example of docs/format.md, worked from its rules. */
    @Test
    void decodesTheSpecificationsExample() {
        byte[] encoded = HexFormat.of()
                .parseHex("0a000000" + "02000000" + "02000000" + "0d000000" + "2f0900000000003000" + "20" + "e82c"
                        + "0602" + "0e" + "0000000081ffffffff" + "0a" + "14" + "01");
        byte[] bytes = new byte[96];

        new DeltaDecoder().decode(encoded, encoded.length, bytes, bytes.length);

        long[] words = new long[12];
        ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).asLongBuffer().get(words);
        long header = 48L << 48 | 9;
        long ip = 0xffffffff81000000L;
        assertThat(words).containsExactly(header, 7, ip, 5, 1000, 10, header, 7, ip, 5, 1300, 9);
    }

    @ParameterizedTest
    @EnumSource
    void samplesTakeLessThanUnderPlainZstdAndNoHeap(SampleBatches shape) {
        ByteBuffer batch = shape.batch();
        byte[] plain = new byte[batch.limit()];
        batch.get(0, plain);
        assertThat(encoder.encode(SampleBatches.header(), batch).length()).isLessThan(Zstd.compress(plain, 1).length);

        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long before = threads.getCurrentThreadAllocatedBytes();
        encoder.encode(SampleBatches.header(), batch);
        assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(2048);
    }

    @Test
    void mutatedDeltaCodingDecodesOrIsRefused() {
        DeltaEncoder delta = new DeltaEncoder();
        assertThat(delta.encode(SampleBatches.ARGUMENTS.batch().limit(88 * 100)))
                .isTrue();
        byte[] whole = new byte[delta.length()];
        delta.writeTo(ByteBuffer.wrap(whole).order(ByteOrder.LITTLE_ENDIAN));
        DeltaDecoder undo = new DeltaDecoder();
        Random random = new Random(9);
        int refused = 0;
        for (int round = 0; round < 5000; round++) {
            byte[] mutated = whole.clone();
            for (int edits = 1 + random.nextInt(3); edits > 0; edits--) {
                mutated[random.nextInt(random.nextBoolean() ? 40 : whole.length)] = (byte) random.nextInt();
            }
            try {
                undo.decode(mutated, mutated.length, new byte[88 * 100], 88 * 100);
            } catch (DamagedException e) {
                refused++;
            }
        }
        assertThat(refused).isBetween(1000, 4999);
    }

    /** Samples and other records share sizes, and keep their times in different words. Few other words change. */
    private static ByteBuffer runsOfRecords(Random random, int longestRun) {
        ByteBuffer bytes = ByteBuffer.allocate(Batch.Records.MAX_BYTES).order(ByteOrder.LITTLE_ENDIAN);
        int[] sizes = {5, 8, random.nextInt(9, 70), random.nextInt(4) == 0 ? 8191 : 16};
        long[] words = random.longs(8191).toArray();
        while (true) {
            int size = sizes[random.nextInt(sizes.length)];
            int type = random.nextBoolean() ? 9 : 20;
            for (int left = 1 + random.nextInt(longestRun); left > 0; left--) {
                if (bytes.remaining() < size * 8) {
                    return bytes.flip();
                }
                words[4] += random.nextInt(5000);
                words[random.nextInt(1, size)] += random.nextInt(4) == 0 ? random.nextLong() >> 30 : 0;
                bytes.putInt(type).putShort((short) 0).putShort((short) (size * 8));
                for (int word = 1; word < size; word++) {
                    bytes.putLong(words[word]);
                }
            }
        }
    }

    /** Records of a few sizes up to the largest, whose words stay, creep or jump; now and then, no records at all. */
    private static ByteBuffer randomRecords(Random random) {
        ByteBuffer bytes = ByteBuffer.allocate(1 + random.nextInt(150_000)).order(ByteOrder.LITTLE_ENDIAN);
        int[] sizes = {5, random.nextInt(5, 20), random.nextInt(1, 70), random.nextInt(4) == 0 ? 8191 : 8};
        long[] words = random.longs(8191).toArray();
        int noise = random.nextInt(1, 12);
        for (int size = sizes[3]; bytes.remaining() >= size * 8; size = sizes[random.nextInt(sizes.length)]) {
            bytes.putInt(random.nextBoolean() ? 9 : 20).putShort((short) 0).putShort((short) (size * 8));
            for (int word = 1; word < size; word++) {
                if (random.nextInt(noise) == 0) {
                    words[word] += random.nextLong() >> random.nextInt(64);
                }
                bytes.putLong(words[word]);
            }
        }
        if (random.nextInt(10) == 0) {
            random.nextBytes(bytes.array());
            return bytes.clear();
        }
        return bytes.flip();
    }
}
