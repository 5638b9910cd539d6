package dev.ktrail.capture;

import dev.ktrail.bench.Figures;
import dev.ktrail.decode.Context;
import dev.ktrail.decode.Decoder;
import dev.ktrail.format.Batch;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.perf.RecordBytes;
import dev.ktrail.model.hooks.KernelModel;
import dev.ktrail.model.hooks.MadeUpKernel;
import dev.ktrail.model.timeline.Timeline;
import dev.ktrail.model.timeline.TimelineTotals;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/** Benchmarks of loads that a small machine's kernel cannot produce: 64 busy CPUs, and a 150,000-poke storm. */
public final class RingReplay {
    private static final int CPUS = 64;
    private static final long SECOND_NS = 1_000_000_000;
    private static final int STORM_POKES = 150_000;

    /** ftrace patches this many sites at a time, and synchronises the CPUs between two such batches. */
    private static final int POKES_IN_A_BURST = 256;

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
        Figures.table(
                "Two storms of " + STORM_POKES
                        + " pokes, on and off, a poke a microsecond, into one default ring and the live timeline:",
                "Lost",
                "Recorder CPU, ms a storm",
                "Stored, KiB a storm",
                "Heap before, MiB",
                "While hooked",
                "After unhooking");
        Figures.row(storm());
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

    private static Object[] storm() throws Exception {
        KernelModel model = new KernelModel(new Context());
        Timeline timeline = new Timeline(model, _ -> {});
        ReplayPipeline pipeline = new ReplayPipeline(new Decoder(model.context(), model));
        FakeRing ring =
                pipeline.ring(RecordStream.CHANGES, 0, RingSizes.defaults(2).changes());
        MadeUpKernel kernel = new MadeUpKernel(STORM_POKES, false).lists("", "");
        kernel.trampoline(MadeUpKernel.TRAMPOLINES, "function_trace_call", false);
        replay(kernel, pipeline, ring);
        double before = settledHeapMib(timeline, 0);
        patch(pipeline, ring, true);
        double hooked = settledHeapMib(timeline, STORM_POKES);
        patch(pipeline, ring, false);
        // The recorder reads the kernel's lists again after a storm.
        replay(
                kernel.after((System.nanoTime() - kernel.nowNs()) / MadeUpKernel.MILLISECOND + 1)
                        .lists("", ""),
                pipeline,
                ring);
        double after = settledHeapMib(timeline, 0);
        ReplayPipeline.Cost cost = pipeline.finish();
        return new Object[] {cost.lost(), cost.cpuNs() / 2e6, cost.storedBytes() / 2048.0, before, hooked, after};
    }

    private static void replay(MadeUpKernel kernel, ReplayPipeline pipeline, FakeRing ring) {
        for (Batch batch : kernel.batches()) {
            if (batch instanceof Batch.Note note) {
                pipeline.outbox.publish(note.stream(), note.fact());
            } else if (batch instanceof Batch.Records records) {
                ByteBuffer bytes = records.bytes();
                byte[] record = new byte[bytes.limit()];
                bytes.putLong(record.length - 16, System.nanoTime()).get(0, record);
                ring.write(record);
            }
        }
        kernel.batches().clear();
    }

    private static void patch(ReplayPipeline pipeline, FakeRing ring, boolean on) {
        byte[] poke = RecordBytes.poke(0, MadeUpKernel.NOP, MadeUpKernel.NOP)
                .trailer(100, 100, 0)
                .build();
        ByteBuffer fields = ByteBuffer.wrap(poke).order(ByteOrder.LITTLE_ENDIAN);
        long startNs = System.nanoTime();
        for (int index = 0; index < STORM_POKES; index++) {
            long site = MadeUpKernel.numbered(index);
            fields.putLong(8, site).put(on ? 25 : 20, MadeUpKernel.call(site, MadeUpKernel.TRAMPOLINES));
            fields.putLong(poke.length - 16, System.nanoTime());
            ring.write(poke);
            if (index % POKES_IN_A_BURST == POKES_IN_A_BURST - 1) {
                pipeline.wake();
                while (System.nanoTime() - startNs < index * 1000L) {
                    Thread.onSpinWait();
                }
            }
        }
    }

    /** Gives the timeline time to catch up and fold. A storm that lost pokes never reaches the count. */
    private static double settledHeapMib(Timeline timeline, int hooks) throws InterruptedException {
        for (int waited = 0; waited < 30 && hooksOf(timeline) != hooks; waited++) {
            Thread.sleep(1000);
        }
        Thread.sleep(6000);
        long least = Long.MAX_VALUE;
        for (int round = 0; round < 4; round++) {
            System.gc();
            least = Math.min(
                    least,
                    ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed());
        }
        return least / (double) (1 << 20);
    }

    private static int hooksOf(Timeline timeline) {
        TimelineTotals summary = timeline.summary();
        return summary == null
                ? -1
                : summary.state().hooks().values().stream()
                        .mapToInt(Integer::intValue)
                        .sum();
    }
}
