package dev.ktrail.perfdata;

import static dev.ktrail.perfdata.PerfFile.PLAIN;
import static dev.ktrail.perfdata.PerfFile.SAMPLE_ID_ALL;
import static dev.ktrail.perfdata.PerfFile.round;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.Decoder;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.Batch;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.perf.RecordBytes;
import dev.ktrail.model.calls.SampleListener;
import dev.ktrail.perfdata.convert.DeferredChains;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The orders and distances that a short capture need not have. */
class DeferredChainsTest {
    private static final long SECOND = 1_000_000_000;

    @TempDir
    Path directory;

    private final PerfFile file = new PerfFile().event(PerfFile.attr(144, PLAIN | 1 << 5 | 1 << 10, SAMPLE_ID_ALL));

    /** The kernel frame 11, and the payload 99 behind the chain. */
    private static RecordBytes deferring(long cookie, long timeNs, int cpu) {
        return PerfFile.sample(1, 5, timeNs, cpu).u64(4, -128, 11, -640, cookie, 4 | (99L << 32));
    }

    private static RecordBytes complete(long timeNs) {
        return PerfFile.sample(1, 6, timeNs, 0).u64(1, 12, 4 | (99L << 32));
    }

    private static RecordBytes chain(long cookie, long timeNs, int cpu, long... frames) {
        return PerfFile.trailer(
                new RecordBytes(22, 2).u64(cookie, frames.length).u64(frames), 5, timeNs, cpu);
    }

    private List<String> read() throws IOException {
        return read(Input.open("data", Files.write(directory.resolve("data"), file.asFile()), List.of()));
    }

    private static List<String> read(Input input) {
        Context context = new Context();
        List<String> seen = new ArrayList<>();
        SampleListener.Hits hits = (sample, _) -> {
            assertThat(sample.record().s32(sample.rawOffset())).isEqualTo(99);
            seen.add(sample.record().timeNs() + " " + Arrays.toString(sample.stack()));
        };
        Decoder decoder = new Decoder(context, new SampleListener(context, TimeRange.ALL, hits));
        try (PerfDataSource source = new PerfDataSource(input, EnumSet.allOf(RecordStream.class), null)) {
            for (Batch batch = source.next(); batch != null; batch = source.next()) {
                decoder.accept(batch);
            }
            decoder.finish();
            source.damage().forEach(damage -> seen.add(damage.problem()));
        }
        return seen;
    }

    @Test
    void keepsASamplesPlaceWhileItsThreadSleeps() throws IOException {
        file.add(deferring(7, 10, 0), deferring(7, 11, 0), round(), complete(20), round(), complete(30), round());
        file.add(chain(7, 40, 1, 21, 22), round());

        assertThat(read()).containsExactly("10 [11, 21, 22]", "11 [11, 21, 22]", "20 [12]", "30 [12]");
    }

    @Test
    void joinsAChainFromARingThatPerfReadEarlier() throws IOException {
        file.add(complete(5), round(), chain(7, 40, 0, 21), round(), deferring(7, 10, 1), round());

        assertThat(read()).containsExactly("5 [12]", "10 [11, 21]");
    }

    @Test
    void joinsAChainToASampleFromTheRestOfTheWayToUserSpace() throws IOException {
        file.add(deferring(7, 10, 0), chain(7, 20, 0, 21), deferring(7, 30, 0));

        assertThat(read()).containsExactly("10 [11, 21]", "30 [11, 21]");
    }

    @Test
    void leavesTheKernelsFramesAloneIfTheChainIsLostOrTooLong() throws IOException {
        file.add(deferring(7, 10, 0), deferring(8, 20, 0), chain(8, 30, 0, 21));
        long[] frames = new long[8183];
        Arrays.fill(frames, 21);
        file.add(deferring(9, 40, 0), chain(9, 50, 0, frames));

        assertThat(read()).containsExactly("10 [11]", "20 [11, 21]", "40 [11]");
    }

    @Test
    void forgetsEitherHalfWhenTheOtherIsTooFarOff() throws IOException {
        file.add(deferring(7, 10, 0), chain(8, 30, 0, 21));
        byte[] filler = new RecordBytes(55, 0).raw(new byte[1 << 15]).build();
        for (int bytes = 0; bytes < DeferredChains.MAX_DISTANCE_BYTES; bytes += filler.length) {
            file.raw(filler);
        }
        file.add(chain(7, 40, 0, 21), deferring(8, 20, 1));

        assertThat(read()).containsExactly("10 [11]", "20 [11]");
    }

    @Test
    void waitsForLongInAFileButNotInALivePipe() throws IOException {
        file.add(deferring(7, 10, 0), complete(2 * SECOND), round(), round(), chain(7, 3 * SECOND, 0, 21));
        byte[] pipe = file.asPipe();
        Input live = Input.live("pipe", Channels.newChannel(new ByteArrayInputStream(pipe, 16, pipe.length)));

        assertThat(read()).startsWith("10 [11, 21]");
        assertThat(read(live)).startsWith("10 [11]");
    }

    @Test
    void countsAChainThatIsShorterThanItSays() throws IOException {
        file.add(deferring(7, 10, 0), PerfFile.trailer(new RecordBytes(22, 2).u64(7, 2, 21), 5, 20, 0));

        assertThat(read()).containsExactly("10 [11]", "a record is malformed");
    }
}
