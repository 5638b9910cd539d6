package dev.ktrail.capture;

import static dev.ktrail.format.RecordStream.CHANGES;
import static dev.ktrail.format.RecordStream.SAMPLES;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import dev.ktrail.capture.process.Scope;
import dev.ktrail.format.Batch;
import dev.ktrail.format.FactSink;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.Feature;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.ModulesOverdue;
import dev.ktrail.format.perf.RecordBytes;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

class DrainTest {
    private static final int MIB = 1 << 20;
    private static final int LARGEST_RECORD = 65_528;

    @Property(tries = 60, seed = "20240611")
    void everyRecordComesOutWholeAndInOrderFromAnyWrapPoint(@ForAll long seed) throws Exception {
        Random random = new Random(seed);
        int capacity = 4096 << random.nextInt(10);
        // Around the powers of two at which a careless cast or mask would go wrong.
        long start = (1L << new int[] {22, 31, 32, 62}[random.nextInt(4)]) - 8L * random.nextInt(capacity / 8);
        try (DrainRig rig = new DrainRig(8 * MIB, null)) {
            FakeRing ring = rig.add(new FakeRing(CHANGES, 0, capacity, start, true));
            List<ByteBuffer> written = new ArrayList<>();
            for (int round = 0; round < 6; round++) {
                for (int left = random.nextInt(capacity * 3 / 2); left > 0; ) {
                    byte[] record = unknownRecord(random, Math.min(LARGEST_RECORD, capacity / 2));
                    left -= record.length;
                    if (ring.write(record)) {
                        written.add(ByteBuffer.wrap(record));
                    }
                }
                rig.passAndCollect();
            }
            assertThat(rig.records(CHANGES)).isEqualTo(written);
            assertThat(rig.lost()).isEqualTo(ring.lost());
        }
    }

    @Property(tries = 40, seed = "20240611")
    void aFloodComesOutWholeAndInOrderLessTheOutsidersSamples(@ForAll long seed) throws Exception {
        Random random = new Random(seed);
        int capacity = (64 << 10) << random.nextInt(7);
        Scope scope = new Scope();
        scope.add(BitSet.valueOf(new long[] {0b110}));
        try (DrainRig rig = new DrainRig(16 * MIB, scope)) {
            FakeRing ring = rig.add(new FakeRing(SAMPLES, 0, capacity, 8L * random.nextInt(capacity / 8), true));
            List<ByteBuffer> wanted = new ArrayList<>();
            for (int round = 0; round < 3; round++) {
                for (int left = capacity / 2 + random.nextInt(capacity); left > 0; ) {
                    int pid = new int[] {1, 2, 3, DrainRig.OWN_PID}[random.nextInt(4)];
                    for (byte[] record : run(random, pid)) {
                        left -= record.length;
                        if (ring.write(record) && (pid <= 2 || record[0] != 9)) {
                            wanted.add(ByteBuffer.wrap(record));
                        }
                    }
                }
                rig.passAndCollect();
            }
            assertThat(rig.records(SAMPLES).equals(wanted)).isTrue();
            assertThat(rig.hits.recorded())
                    .isEqualTo(
                            wanted.stream().filter(record -> record.get(0) == 9).count());
            assertThat(rig.lost()).isEqualTo(ring.lost());
        }
    }

    /** Samples of one process and size, whose times now and then go back. Rarely, something else. */
    private static List<byte[]> run(Random random, int pid) {
        if (random.nextInt(300) == 0) {
            return List.of(unknownRecord(random, 512));
        }
        long[] payload = new long[random.nextInt(50) == 0 ? 3000 : random.nextInt(20)];
        List<byte[]> samples = new ArrayList<>();
        for (int left = payload.length > 20 ? 2 : 1 << random.nextInt(8); left > 0; left--) {
            if (payload.length > 0 && random.nextInt(3) == 0) {
                payload[random.nextInt(payload.length)] += random.nextLong() >> random.nextInt(64);
            }
            long timeNs = System.nanoTime() - (random.nextInt(20) == 0 ? 100_000 : 0);
            byte[] prefix = DrainRig.sample(pid, 0, timeNs);
            ByteBuffer sample =
                    ByteBuffer.allocate(prefix.length + 8 * payload.length).order(ByteOrder.LITTLE_ENDIAN);
            sample.put(prefix).asLongBuffer().put(payload);
            samples.add(sample.putShort(6, (short) sample.capacity()).array());
        }
        return samples;
    }

    @Test
    void aFloodIsHandedOnCodedAndSpansItsSamplesTimes() throws Exception {
        try (DrainRig rig = new DrainRig(8 * MIB, null)) {
            FakeRing ring = rig.ring(SAMPLES, 0, MIB);
            IntStream.range(0, 10_000).forEach(i -> ring.write(DrainRig.sample(1, 0, i == 7 ? 500 : 1000 + i)));
            rig.drain.pass(Drain.Depth.FULL);
            Handoffs.deliver(rig.handoff, rig.batches::add);

            Batch.Records flood = (Batch.Records) rig.batches.getFirst();
            assertThat(flood.codedFromBytes()).isEqualTo(400_000);
            assertThat(flood.bytes().limit()).isLessThan(40_000);
            assertThat(List.of(flood.firstNs(), flood.lastNs())).containsExactly(500L, 10_999L);
        }
    }

    /** Of a type that no kernel has yet, from a bare header to the largest size. */
    private static byte[] unknownRecord(Random random, int largest) {
        int size = random.nextInt(8) == 0 ? largest : 8 + 8 * random.nextInt(largest / 8 / (1 + random.nextInt(40)));
        byte[] body = new byte[size - 8];
        random.nextBytes(body);
        return new RecordBytes(200, 0).raw(body).build();
    }

    @Property(tries = 30, seed = "20240611")
    void anImpossibleSizeCostsTheRestOfThePassAndLeavesAGap(
            @ForAll @IntRange(max = 511) int startWord, @ForAll boolean zero) throws Exception {
        try (DrainRig rig = new DrainRig(8 * MIB, null)) {
            FakeRing ring = rig.add(new FakeRing(SAMPLES, 3, 4096, 8L * startWord, true));
            byte[] before = DrainRig.sample(1, 1);
            byte[] broken = DrainRig.sample(1, 2);
            broken[6] = 0;
            broken[7] = (byte) (zero ? 0 : 0x7f);
            ring.write(before);
            ring.write(broken);
            rig.passAndCollect();
            byte[] after = DrainRig.sample(1, 3);
            ring.write(after);
            rig.passAndCollect();

            assertThat(rig.records(SAMPLES)).containsExactly(ByteBuffer.wrap(before), ByteBuffer.wrap(after));
            assertThat(rig.gaps()).singleElement().matches(gap -> gap.reason() == Gap.Reason.DAMAGED && gap.cpu() == 3);
        }
    }

    @Test
    void lossIsCountedOnceWhetherOrNotARecordFollows() throws Exception {
        try (DrainRig rig = new DrainRig(8 * MIB, null)) {
            FakeRing ring = rig.ring(SAMPLES, 0, 128 << 10);
            long firstLostNs = Long.MAX_VALUE;
            for (int i = 0; i < 5000; i++) {
                long nowNs = System.nanoTime();
                firstLostNs = ring.write(DrainRig.sample(1, i)) ? firstLostNs : Math.min(firstLostNs, nowNs);
            }
            long lastLostNs = System.nanoTime();
            rig.passAndCollect();
            assertThat(rig.records(SAMPLES).size() + rig.lost()).isEqualTo(5000);
            Gap gap = rig.gaps().getFirst();
            assertThat(gap.probe()).isEqualTo("uprobe:app:hot");
            assertThat(gap.fromNs()).isLessThanOrEqualTo(firstLostNs);
            assertThat(gap.toNs()).isGreaterThanOrEqualTo(lastLostNs);

            ring.write(DrainRig.sample(1, 5000));
            rig.passAndCollect();
            assertThat(rig.records(SAMPLES).size() + rig.lost()).isEqualTo(5001);
        }
    }

    @Test
    void beforeLinux6LostRecordsAreCountedAndTrailingLossIsUnknown() throws Exception {
        try (DrainRig rig = new DrainRig(8 * MIB, null)) {
            FakeRing ring = rig.add(new FakeRing(SAMPLES, 0, 4096, 0, false));
            IntStream.range(0, 500).forEach(i -> ring.write(DrainRig.sample(1, i)));
            rig.passAndCollect();
            long firstLoss = ring.lost();
            IntStream.range(0, 500).forEach(i -> ring.write(DrainRig.sample(1, i)));
            rig.drain.finish();
            rig.collect();

            assertThat(rig.gaps()).extracting(Gap::count).containsExactly(firstLoss, null);
        }
    }

    @Test
    void aFullHandOffDropsAndCountsSamplesButStillTakesChanges() throws Exception {
        try (DrainRig rig = new DrainRig(MIB, null)) {
            FakeRing samples = rig.ring(SAMPLES, 0, 256 << 10);
            FakeRing changes = rig.ring(CHANGES, 0, 4096);
            Random random = new Random(1);
            for (int pass = 0; pass < 30; pass++) {
                IntStream.range(0, 4000).forEach(_ -> samples.write(DrainRig.sample(1, random.nextLong())));
                samples.write(DrainRig.sample(DrainRig.OWN_PID, 0));
                changes.write(RecordBytes.poke(pass, new byte[5], new byte[5])
                        .trailer(1, 1, System.nanoTime())
                        .build());
                rig.drain.pass(Drain.Depth.FULL);
            }
            rig.collect();

            assertThat(rig.gaps())
                    .isNotEmpty()
                    .allMatch(gap -> gap.reason() == Gap.Reason.HANDOFF_FULL && gap.stream() == SAMPLES);
            assertThat(rig.records(SAMPLES).size() + rig.lost()).isEqualTo(30 * 4000);
            assertThat(rig.records(CHANGES)).hasSize(30);
        }
    }

    @Test
    void nothingIsOrderedBeforeAnEarlierMark() throws Exception {
        try (DrainRig rig = new DrainRig(8 * MIB, null)) {
            FakeRing ring = rig.ring(SAMPLES, 0, 4096);
            rig.passAndCollect();
            ring.write(RecordBytes.sample(FakeRing.ID, 0, 1, 1, 5).build());
            try (FactSink.Hold hold = rig.outbox.holdAtLastMark(new ModulesOverdue(0))) {
                rig.passAndCollect();
                hold.publish(CHANGES, new Feature("late", true, null));
                assertThat(rig.outbox.markNs()).isEqualTo(hold.timeNs());
            }
            rig.passAndCollect();

            long markNs = Long.MIN_VALUE;
            for (Batch batch : rig.batches) {
                long timeNs = switch (batch) {
                    case Batch.Records records -> records.firstNs();
                    case Batch.Note note -> note.timeNs();
                    case Batch.Mark mark -> mark.timeNs();
                    case Batch.RunStart start -> start.run().monoNs();
                };
                assertThat(timeNs).isGreaterThanOrEqualTo(markNs);
                markNs = batch instanceof Batch.Mark ? timeNs : markNs;
            }
            assertThat(rig.records(SAMPLES)).hasSize(1);
            assertThat(markNs).isGreaterThan(((Batch.Mark) rig.batches.getFirst()).timeNs());
        }
    }

    @Test
    void aThreadWithTwoCopiesOfAnEventIsRecordedOnce() throws Exception {
        try (DrainRig rig = new DrainRig(8 * MIB, null)) {
            FakeRing ring = rig.ring(SAMPLES, 0, 4096);
            Feeder.Echoes echoes = new Feeder.Echoes();
            echoes.expect();
            for (long id : new long[] {2, 3}) {
                rig.drain.feed(ring.ring, new Feeder(id, () -> 0, rig.hits, false, echoes));
            }
            // Thread 11 inherited id 2 from thread 10 and also got id 3. The kernel may serve them in either order.
            int[][] tidAndId = {{11, 2}, {11, 3}, {11, 3}, {11, 2}, {10, 2}, {10, 2}, {11, 3}, {11, 2}};
            for (int[] hit : tidAndId) {
                ring.write(RecordBytes.sample(hit[1], 0, 10, hit[0], System.nanoTime())
                        .build());
            }
            rig.passAndCollect();

            assertThat(rig.records(SAMPLES))
                    .extracting(record -> (int) record.get(28))
                    .containsExactly(11, 11, 10, 10, 11);
        }
    }

    @Test
    void theDrainAllocatesNothingForARecord() throws Exception {
        Scope scope = new Scope();
        scope.add(BitSet.valueOf(new long[] {1L << 1}));
        try (DrainRig rig = new DrainRig(16 * MIB, scope)) {
            rig.hits.limit(Long.MAX_VALUE);
            List<FakeRing> rings = List.of(
                    rig.ring(SAMPLES, 0, 2 * MIB), rig.ring(RecordStream.TASKS, 0, 2 * MIB), rig.ring(CHANGES, 0, MIB));
            // The first flood makes the packer's buffers.
            allocatedByPass(rig, rings, 10_000);
            long few = allocatedByPass(rig, rings, 100);
            long many = allocatedByPass(rig, rings, 10_000);

            assertThat(rig.records(SAMPLES)).hasSize(20_100);
            // The smallest object would add 16 bytes for each of some 50,000 records.
            assertThat(many - few).isLessThan(4096);
        }
    }

    private static long allocatedByPass(DrainRig rig, List<FakeRing> rings, int each) throws Exception {
        long nowNs = System.nanoTime();
        byte[] inside = DrainRig.sample(1, 0);
        byte[] outside = DrainRig.sample(2, 0);
        byte[] fork = RecordBytes.fork(7, 1, 7, 1).trailer(1, 1, nowNs).build();
        byte[] exec = RecordBytes.comm(8, 8, "other").trailer(8, 8, nowNs).build();
        byte[] poke = RecordBytes.poke(0, new byte[5], new byte[5])
                .trailer(1, 1, nowNs)
                .build();
        for (int i = 0; i < each; i++) {
            rings.get(0).write(inside);
            rings.get(0).write(outside);
            rings.get(1).write(fork);
            rings.get(1).write(exec);
            rings.get(2).write(poke);
        }
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long before = threads.getCurrentThreadAllocatedBytes();
        rig.drain.pass(Drain.Depth.FULL);
        long allocated = threads.getCurrentThreadAllocatedBytes() - before;
        rig.collect();
        return allocated;
    }
}
