package dev.ktrail.capture;

import dev.ktrail.daemon.HeapTrimmer;
import dev.ktrail.decode.Context;
import dev.ktrail.decode.Decoder;
import dev.ktrail.format.Batch;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.perf.RecordBytes;
import dev.ktrail.model.hooks.HookObserver;
import dev.ktrail.model.hooks.KernelModel;
import dev.ktrail.model.hooks.MadeUpKernel;
import dev.ktrail.model.hooks.ModelSaver;
import dev.ktrail.model.timeline.Timeline;
import dev.ktrail.model.timeline.TimelineTotals;
import dev.ktrail.testing.Await;
import dev.ktrail.testing.Memory;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;

/**
 * A process that has the recorder's drain, journal, model, timeline and heap trimmer go through a storm that hooks 150,000
 * functions, and one that unhooks them.
 */
public final class StormReplay {
    public static final int POKES = 150_000;
    public static final Duration AFTERMATH = Duration.ofSeconds(Long.getLong("aftermath", 120));

    /** ftrace patches this many sites at a time, and synchronises the CPUs between two such batches. */
    private static final int POKES_IN_A_BURST = 256;

    /** Time for the timeline to fold, and for the model to be saved. */
    private static final Duration HOOKED = Duration.ofSeconds(6);

    /** The recorder reads the kernel's lists again once pokes have paused for this long. */
    private static final Duration READING_DELAY = Duration.ofMillis(100);

    private static final long MAX_IDLE_LAG_NS = 5_000_000_000L;
    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

    private final KernelModel model = new KernelModel(new Context());
    private final Timeline timeline = new Timeline(model, _ -> {});
    private final ReplayPipeline pipeline = new ReplayPipeline(new Decoder(model.context(), model));
    private final FakeRing ring =
            pipeline.ring(RecordStream.CHANGES, 0, RingSizes.defaults(2).changes());
    private final HeapTrimmer heap = new HeapTrimmer();
    private volatile long reachedNs;
    private volatile long modelCpuNs;

    private StormReplay() throws Exception {
        new ModelSaver(model, state -> pipeline.outbox.publish(RecordStream.CHANGES, state));
        model.observe(new HookObserver() {
            @Override
            public void advance(long markNs) {
                reachedNs = model.nowNs();
                modelCpuNs = THREADS.getCurrentThreadCpuTime();
            }
        });
    }

    /** Prints: lost, stored bytes, CPU ns of the model, of the recorder's threads and of the JVM, and KiB at each stage. */
    public static void main(String[] args) throws Exception {
        new StormReplay().run();
    }

    private void run() throws Exception {
        MadeUpKernel kernel = new MadeUpKernel(POKES, false).lists("", "");
        replay(kernel.trampoline(MadeUpKernel.TRAMPOLINES, "function_trace_call", false));
        awaitHooks(0);
        long pid = ProcessHandle.current().pid();
        long beforeKib = Memory.anonymousKib(pid);
        long modelBeforeNs = modelCpuNs;
        long jvmBeforeNs = otherThreadsCpuNs();

        patch(true);
        awaitHooks(POKES);
        idleUntil(System.nanoTime() + HOOKED.toNanos());
        long hookedKib = Memory.anonymousKib(pid);

        patch(false);
        long endNs = System.nanoTime();
        Thread.sleep(READING_DELAY);
        replay(kernel.after((System.nanoTime() - kernel.nowNs()) / MadeUpKernel.MILLISECOND + 1)
                .lists("", ""));
        awaitHooks(0);
        System.out.println("unhooked");
        idleUntil(endNs + AFTERMATH.toNanos());
        long afterKib = Memory.anonymousKib(pid);
        long modelNs = modelCpuNs - modelBeforeNs;
        long jvmNs = otherThreadsCpuNs() - jvmBeforeNs;

        ReplayPipeline.Cost cost = pipeline.finish();
        System.out.printf(
                "%d %d %d %d %d %d %d %d%n",
                cost.lost(), cost.storedBytes(), modelNs, cost.cpuNs(), jvmNs, beforeKib, hookedKib, afterKib);
    }

    private void replay(MadeUpKernel kernel) {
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

    private void patch(boolean on) {
        byte[] poke = RecordBytes.poke(0, MadeUpKernel.NOP, MadeUpKernel.NOP)
                .trailer(100, 100, 0)
                .build();
        ByteBuffer fields = ByteBuffer.wrap(poke).order(ByteOrder.LITTLE_ENDIAN);
        long startNs = System.nanoTime();
        for (int index = 0; index < POKES; index++) {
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

    /** A storm that lost pokes never reaches the count. */
    private void awaitHooks(int hooks) throws InterruptedException {
        long deadlineNs = System.nanoTime() + Await.PATIENCE.toNanos();
        while (hooks() != hooks) {
            if (System.nanoTime() > deadlineNs) {
                throw new IllegalStateException("the model has " + hooks() + " hooks, not " + hooks);
            }
            tick();
        }
    }

    private void idleUntil(long timeNs) throws InterruptedException {
        while (System.nanoTime() < timeNs) {
            tick();
        }
    }

    private void tick() throws InterruptedException {
        Thread.sleep(1000);
        long nowNs = System.nanoTime();
        heap.tick(nowNs, nowNs - reachedNs > MAX_IDLE_LAG_NS);
    }

    private int hooks() {
        TimelineTotals summary = timeline.summary();
        return summary == null
                ? -1
                : summary.state().hooks().values().stream()
                        .mapToInt(Integer::intValue)
                        .sum();
    }

    /** This thread stands in for the kernel. */
    private static long otherThreadsCpuNs() {
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos()
                - THREADS.getCurrentThreadCpuTime();
    }
}
