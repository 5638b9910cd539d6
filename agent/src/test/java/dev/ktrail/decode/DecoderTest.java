package dev.ktrail.decode;

import static dev.ktrail.format.RecordStream.CHANGES;
import static dev.ktrail.format.RecordStream.SAMPLES;
import static dev.ktrail.format.RecordStream.TASKS;
import static dev.ktrail.format.perf.RecordBytes.batch;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.format.Batch;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.ClockPair;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.format.perf.RecordBytes;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class DecoderTest {
    private record Written(long orderNs, RecordStream stream, int cpu, long serial) {}

    /** The oracle is a plain sort. Times collide often, run backwards within a ring, and come after their mark. */
    @Property(seed = "11", tries = 200)
    void ordersByTimeStreamCpuAndPositionWhicheverMarksItSees(@ForAll long seed) {
        Random random = new Random(seed);
        List<Written> written = new ArrayList<>();
        List<Batch> batches = new ArrayList<>(List.of(Runs.start()));
        long markNs = 0;
        for (int pass = 0; pass < 30; pass++) {
            RecordStream stream = RecordStream.values()[random.nextInt(3)];
            int cpu = random.nextInt(4) * 7;
            byte[][] records = new byte[random.nextInt(8)][];
            for (int i = 0; i < records.length; i++) {
                long timeNs = markNs + random.nextInt(-2, 20);
                records[i] = hit(written.size(), timeNs);
                written.add(new Written(Math.max(timeNs, markNs), stream, cpu, written.size()));
            }
            batches.add(batch(stream, cpu, markNs, records));
            markNs += random.nextInt(6);
            if (random.nextBoolean()) {
                batches.add(new Batch.Mark(markNs));
            }
        }
        written.sort(Comparator.comparingLong(Written::orderNs)
                .thenComparing(Written::stream)
                .thenComparingInt(Written::cpu)
                .thenComparingLong(Written::serial));

        Heard heard = new Heard();
        Runs.decode(heard.context, heard, batches);

        assertThat(heard.serials)
                .isEqualTo(written.stream().map(Written::serial).toList());
    }

    @Example
    void releasesOnlyWhatIsBelowTheMark() {
        Heard heard = new Heard();
        Decoder decoder = new Decoder(heard.context, heard);
        decoder.accept(Runs.start());
        decoder.accept(batch(SAMPLES, 0, hit(1, 9), hit(2, 10)));
        assertThat(heard.serials).isEmpty();

        decoder.accept(new Batch.Mark(10));
        assertThat(heard.serials).containsExactly(1L);
    }

    @Example
    void aLargeBatchIsNotReusedWhileAStretchOfItWaits() {
        int count = 15_000;
        List<Batch> batches = new ArrayList<>(List.of(Runs.start()));
        byte[] template = hit(0, 0);
        for (int pass = 0; pass < 3; pass++) {
            byte[][] records = new byte[count][];
            for (int i = 0; i < count; i++) {
                // The first record belongs after the next batch's.
                long timeNs = 2L * (pass * count + (i == 0 ? 2 * count : i)) + (i == 0 ? 1 : 0);
                records[i] = template.clone();
                ByteBuffer.wrap(records[i])
                        .order(ByteOrder.LITTLE_ENDIAN)
                        .putLong(16, timeNs)
                        .putLong(32, timeNs);
            }
            batches.add(batch(SAMPLES, 0, records));
            batches.add(new Batch.Mark(2L * (pass + 1) * count));
        }
        Heard heard = new Heard();
        Runs.decode(heard.context, heard, batches);

        assertThat(heard.serials).hasSize(3 * count).isSorted();
        assertThat(new HashSet<>(heard.serials)).hasSize(3 * count);
    }

    @Example
    void aMalformedRecordCostsOnlyItself() {
        Heard heard = new Heard();
        byte[] tooShort = new RecordBytes(9, 0).u64(1).build();
        Decoder decoder = Runs.decode(
                heard.context, heard, List.of(Runs.start(), batch(SAMPLES, 0, hit(1, 5), tooShort, hit(2, 6))));

        assertThat(heard.serials).containsExactly(1L, 2L);
        assertThat(decoder.malformedBatches()).isEqualTo(1);
        assertThat(heard.context.gaps().all().getFirst().gap().reason()).isEqualTo(Gap.Reason.DAMAGED);
    }

    @Example
    void datesRecordsByTheLatestClockPair() {
        Heard heard = new Heard();
        Runs.decode(
                heard.context,
                heard,
                List.of(
                        Runs.start("a", 0, 1000),
                        batch(SAMPLES, 0, hit(1, 10), hit(2, 30)),
                        Runs.note(CHANGES, 20, new ClockPair(20, 500))));

        assertThat(heard.wallTimes).containsExactly(1010L, 510L);
    }

    @Example
    void namesAThreadAsItWasAtEachRecord() {
        Heard heard = new Heard();
        byte[] exit = new RecordBytes(4, 0)
                .u32(7)
                .u32(1)
                .u32(7)
                .u32(1)
                .u64(0)
                .trailer(7, 7, 40)
                .build();
        Runs.decode(
                heard.context,
                heard,
                List.of(
                        Runs.start(),
                        batch(SAMPLES, 1, hit(1, 5), hit(2, 25), hit(3, 35), hit(4, 45), hit(5, 55)),
                        batch(
                                TASKS,
                                0,
                                RecordBytes.comm(1, 1, "sh").trailer(1, 1, 10).build(),
                                RecordBytes.fork(7, 1, 7, 1).trailer(1, 1, 20).build(),
                                RecordBytes.comm(7, 7, "ls").trailer(7, 7, 30).build(),
                                exit,
                                RecordBytes.fork(7, 2, 7, 2).trailer(2, 2, 50).build())));

        assertThat(heard.names).containsExactly(null, "sh", "ls", "ls", null);
    }

    @Example
    void theTimeBetweenRunsIsAGapAlsoAcrossAReboot() {
        Context context = new Context();
        Runs.decode(
                context,
                new Listener() {},
                List.of(
                        Runs.start("a", 100, 1100),
                        new Batch.Mark(200),
                        Runs.start("a", 300, 1300),
                        new Batch.Mark(400),
                        Runs.start("b", 50, 9000)));

        assertThat(context.gaps().all())
                .map(gap -> gap.gap().reason() + " " + gap.from().wallNs() + "-"
                        + gap.to().wallNs())
                .containsExactly("NOT_RUNNING 1200-1300", "NOT_RUNNING 1400-9000");
    }

    @Example
    void countsAGapOnceWhenItOpensAndCloses() {
        Gap open = new Gap(Gap.Reason.STORE_FAILED, SAMPLES, null, null, 3L, 10L, null);
        Context context = new Context();
        Runs.decode(
                context,
                new Listener() {},
                List.of(Runs.start(), Runs.note(CHANGES, 10, open), Runs.note(CHANGES, 20, open.closedAt(20, 8L))));

        assertThat(context.gaps().count()).isEqualTo(1);
        assertThat(context.gaps().lostRecords()).isEqualTo(8);
    }

    private static byte[] hit(long serial, long timeNs) {
        return RecordBytes.sample(1, serial, 7, 7, timeNs).build();
    }

    private static final class Heard implements Listener {
        final Context context = new Context();
        final List<Long> serials = new ArrayList<>();
        final List<Long> wallTimes = new ArrayList<>();
        final List<String> names = new ArrayList<>();

        @Override
        public void record(PerfRecord record) {
            if (record.type() == 9) {
                serials.add(record.u64(16));
                wallTimes.add(context.wallNs(record.timeNs()));
                names.add(context.processes().comm(record.tid()));
            }
        }
    }
}
