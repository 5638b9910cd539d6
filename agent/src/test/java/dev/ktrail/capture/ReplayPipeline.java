package dev.ktrail.capture;

import com.sun.management.ThreadMXBean;
import dev.ktrail.capture.process.TaskHistory;
import dev.ktrail.decode.Runs;
import dev.ktrail.format.Batch;
import dev.ktrail.format.BatchSink;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.journal.JournalSettings;
import dev.ktrail.journal.JournalWriter;
import dev.ktrail.linux.Clocks;
import dev.ktrail.linux.ErrnoException;
import dev.ktrail.testing.Await;
import dev.ktrail.testing.Scratch;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The recorder's real drain, hand-off and journal over fake rings, each on its thread. Only the kernel is imitated: the
 * producer wakes the drain at a ring's watermark, as poll would.
 */
final class ReplayPipeline {
    private static final long MARK_INTERVAL_NS = 200_000_000;
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

    /** CPU time is that of the recorder's own threads, without the JVM's compiler and collector. */
    record Cost(long lost, long cpuNs, long drainHeapBytes, long storedBytes) {}

    private interface Work {
        void run() throws Exception;
    }

    final Outbox outbox;
    private final AtomicLong lost = new AtomicLong();
    private final AtomicLong cpuNs = new AtomicLong();
    private final Handoff handoff =
            new Handoff(96 << 20, fact -> lost.addAndGet(fact instanceof Gap gap ? gap.count() : 0), this::count);
    private final Handoff unstored = new Handoff(96 << 20, _ -> {}, this::count);
    private final Handoff live = new Handoff(48 << 20, _ -> {}, this::count);
    private final JournalWriter journal = JournalWriter.open(JournalSettings.of(Scratch.directory("replay")));
    private final Drain drain;
    private final Thread drainer;
    private final Thread dispatcher;
    private final Thread writer;
    private final @Nullable Thread decoder;
    private final Hits hits = new Hits("tracepoint:syscalls:sys_enter_getppid", () -> {});
    private volatile boolean stopping;
    private volatile long drainHeapBytes;

    /** @param liveSink hears what is stored, through a queue of its own; null for no live output */
    ReplayPipeline(@Nullable BatchSink liveSink) throws ErrnoException, InterruptedException {
        handoff.put(Runs.start("replay", System.nanoTime(), Clocks.wallNanos()));
        outbox = new Outbox(handoff, System.nanoTime());
        Sieve sieve = new Sieve(0, null, new TaskHistory(ByteBuffer.allocate(1 << 17)));
        ByteBuffer scratch = ByteBuffer.allocateDirect(Batch.Records.MAX_BYTES).order(ByteOrder.LITTLE_ENDIAN);
        drain = new Drain(outbox, sieve, new SpanMover(outbox, sieve, new CaptureCounters(), scratch, _ -> {}), null);
        decoder = liveSink == null ? null : start(() -> Handoffs.deliver(live, liveSink));
        writer = start(() -> Handoffs.deliver(unstored, journal));
        dispatcher = start(() -> Handoffs.deliver(handoff, batch -> {
            unstored.put(batch);
            if (liveSink != null) {
                live.put(batch);
            }
        }));
        handoff.awaitDelivery(handoff.queued(), Await.PATIENCE);
        unstored.awaitDelivery(unstored.queued(), Await.PATIENCE);
        drainer = start(this::drainUntilStopped);
    }

    private void count(Gap gap) {
        lost.addAndGet(gap.count());
    }

    FakeRing ring(RecordStream stream, int cpu, int capacity) {
        FakeRing fake = new FakeRing(stream, cpu, capacity, 0, true);
        drain.add(fake.ring);
        drain.feed(fake.ring, new Feeder(FakeRing.ID, fake::lost, hits, true, null));
        return fake;
    }

    void wake() {
        LockSupport.unpark(drainer);
    }

    private void drainUntilStopped() throws ErrnoException {
        long heapBefore = THREADS.getCurrentThreadAllocatedBytes();
        for (long markNs = System.nanoTime(); !stopping; ) {
            LockSupport.parkNanos(markNs - System.nanoTime());
            boolean due = System.nanoTime() >= markNs;
            drain.pass(due ? Drain.Depth.FULL : Drain.Depth.URGENT);
            markNs = due ? System.nanoTime() + MARK_INTERVAL_NS : markNs;
        }
        drain.finish();
        drainHeapBytes = THREADS.getCurrentThreadAllocatedBytes() - heapBefore;
    }

    Cost finish() throws InterruptedException {
        stopping = true;
        wake();
        drainer.join();
        outbox.end("replayed");
        dispatcher.join();
        unstored.finish();
        writer.join();
        live.finish();
        if (decoder != null) {
            decoder.join();
        }
        journal.close();
        handoff.close();
        unstored.close();
        live.close();
        return new Cost(lost.get(), cpuNs.get(), drainHeapBytes, journal.bytes());
    }

    private Thread start(Work work) {
        return Thread.ofPlatform().start(() -> {
            try {
                work.run();
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
            cpuNs.addAndGet(THREADS.getCurrentThreadCpuTime());
        });
    }
}
