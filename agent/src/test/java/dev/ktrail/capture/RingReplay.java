package dev.ktrail.capture;

import dev.ktrail.bench.Figures;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.perf.RecordBytes;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/** A benchmark of a load that a small machine's kernel cannot produce: 64 busy CPUs. */
public final class RingReplay {
    private static final int CPUS = 64;
    private static final long SECOND_NS = 1_000_000_000;

    private RingReplay() {}

    public static void main(String[] args) throws Exception {
        run();
    }

    public static void run() throws Exception {
        samples(2_000_000, SECOND_NS);
        Figures.table(
                "Samples replayed into " + CPUS + " rings of the default size, for two seconds at each rate:",
                "Million a second, asked for",
                "Reached",
                "Lost",
                "Recorder CPU, ns an event",
                "Drain's heap, bytes an event");
        for (long rate : new long[] {1_000_000, 2_000_000, 4_000_000, 8_000_000, 16_000_000}) {
            Figures.row(samples(rate, 2 * SECOND_NS));
        }
    }

    /** Samples as syscalls:sys_enter_getppid writes them, from one process on each CPU. */
    private static Object[] samples(long perSecond, long durationNs) throws Exception {
        ReplayPipeline pipeline = new ReplayPipeline(null);
        int capacity = RingSizes.defaults(CPUS).samples();
        List<FakeRing> rings = IntStream.range(0, CPUS)
                .mapToObj(cpu -> pipeline.ring(RecordStream.SAMPLES, cpu, capacity))
                .toList();
        byte[] sample = RecordBytes.sample(FakeRing.ID, 0x7f0000101234L, 0, 0, 0)
                .u32(20)
                .u32(360)
                .u32(0)
                .u32(110)
                .u64(0)
                .build();
        ByteBuffer fields = ByteBuffer.wrap(sample).order(ByteOrder.LITTLE_ENDIAN);
        Random jitter = new Random(1);
        long fired = 0;
        long startNs = System.nanoTime();
        long nowNs = startNs;
        for (int cpu = 0; nowNs - startNs < durationNs; nowNs = System.nanoTime()) {
            if (fired > (nowNs - startNs) / 1e9 * perSecond) {
                continue;
            }
            FakeRing ring = rings.get(cpu);
            long crossed = ring.head() / Ring.watermark(capacity);
            fields.putInt(24, 1000 + cpu).putInt(28, 1000 + cpu).putInt(48, 1000 + cpu);
            long timeNs = nowNs - 32 * 300;
            for (int i = 0; i < 32; i++, fired++) {
                timeNs += 256 + jitter.nextInt(32);
                fields.putLong(32, timeNs);
                ring.write(sample);
            }
            if (ring.head() / Ring.watermark(capacity) != crossed) {
                pipeline.wake();
            }
            cpu = (cpu + 1) % CPUS;
        }
        ReplayPipeline.Cost cost = pipeline.finish();
        double stored = fired - cost.lost();
        return new Object[] {
            perSecond / 1e6,
            fired * 1e3 / durationNs,
            cost.lost(),
            cost.cpuNs() / stored,
            cost.drainHeapBytes() / stored
        };
    }
}
