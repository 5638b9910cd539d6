package dev.ktrail.inventory;

import dev.ktrail.format.Batch;
import dev.ktrail.format.EarlierKnowledge;
import dev.ktrail.format.FactSink;
import dev.ktrail.format.KtrailException;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.Feature;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.TextScan;
import dev.ktrail.linux.Clocks;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Keeps a recording supplied with what the rings do not tell, from a thread of its own. */
public final class Inventory implements AutoCloseable {

    /** A read may be stuck behind a kernel lock. The recorder does not wait for that for ever. */
    private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(10);

    private final KernelPaths paths;
    private final FactSink sink;
    private final EarlierKnowledge earlier;
    private final Signals signals = new Signals();
    private final FactSink.Hold firstHold;
    private final CountDownLatch baselineRead = new CountDownLatch(1);
    private final Thread thread = new Thread(this::run, "ktrail-inventory");
    private volatile Settings settings;
    private volatile boolean closing;
    private volatile boolean ended;

    /** Zero switches either off. */
    public record Settings(Duration reconcileInterval, Duration verifyInterval) {}

    /**
     * Holds the marks back until the first snapshot is in. Made before the rings are enabled, it thus puts symbols and
     * the baseline ahead of every record.
     *
     *
     */
    public Inventory(FactSink sink, Settings settings, EarlierKnowledge earlier) {
        this(KernelPaths.RUNNING, sink, settings, earlier);
    }

    Inventory(KernelPaths paths, FactSink sink, Settings settings, EarlierKnowledge earlier) {
        this.paths = paths;
        this.sink = sink;
        this.settings = settings;
        this.earlier = earlier;
        this.firstHold = sink.hold();
    }

    /** The running kernel at this moment, as a run with no records. */
    public static List<Batch> snapshot() {
        return RunningKernel.snapshot(KernelPaths.RUNNING);
    }

    /** To be called once the rings are enabled, so that no change falls between them and the snapshot. */
    public void start() {
        thread.setDaemon(true);
        thread.start();
    }

    /** Waits until the first snapshot is published. */
    public void awaitBaseline() throws InterruptedException {
        baselineRead.await();
    }

    public void reconfigure(Settings changed) {
        settings = changed;
        LockSupport.unpark(thread);
    }

    /**
     * Takes every batch of changes from the drain thread, before the mark that covers it. It never blocks.
     *
     * @param holdSinceLastMark gives a hold whose time is that of the latest mark
     */
    public void observe(Batch.Records changes, Supplier<FactSink.Hold> holdSinceLastMark) {
        if (signals.observe(changes, holdSinceLastMark)) {
            LockSupport.unpark(thread);
        }
        if (ended) {
            releaseModuleHold();
        }
    }

    /** Takes every gap, open and closed, from any thread. It never blocks. */
    public void gap(Gap gap) {
        if (TextScan.missesPokes(gap)) {
            signals.gap(gap);
            LockSupport.unpark(thread);
        }
    }

    /** Finishes the read that is under way, and finds the names of modules that the last records need. */
    @Override
    public void close() {
        if (closing) {
            return;
        }
        closing = true;
        if (thread.getState() == Thread.State.NEW) {
            firstHold.close();
            end();
            return;
        }
        LockSupport.unpark(thread);
        try {
            thread.join(CLOSE_TIMEOUT);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void run() {
        try {
            Surveyor surveyor = new Surveyor(paths, sink, signals);
            Schedule schedule = new Schedule(surveyor, signals, begin(surveyor), Clocks::monotonicNanos);
            while (!closing) {
                long dueNs = schedule.step(settings);
                LockSupport.parkNanos(dueNs - Clocks.monotonicNanos());
            }
            schedule.finish();
        } catch (RuntimeException e) {
            String detail = "the inventory stopped on " + e + ", so hooks and code are no longer checked against the"
                    + " kernel; restart ktrail, and report this as a bug";
            sink.publish(RecordStream.CHANGES, new Feature(Feature.INVENTORY, false, detail));
        } finally {
            end();
        }
    }

    private @Nullable TextScanner begin(Surveyor surveyor) {
        long gaps = signals.gaps();
        TextReading baseline;
        try (firstHold) {
            fromEarlierRun(() -> earlier.hooks().ifPresent(hooks -> {
                hooks.processes().forEach(pid -> signals.processes().watch(pid, hooks.asOfNs()));
                firstHold.publish(RecordStream.CHANGES, hooks);
            }));
            baseline = surveyor.snapshot(firstHold, !settings.verifyInterval().isZero());
        }
        baselineRead.countDown();
        fromEarlierRun(() -> earlier.text(baseline == null ? null : baseline.baseline())
                .ifPresent(text -> sink.publish(RecordStream.CHANGES, text)));
        return baseline == null ? null : new TextScanner(paths, signals, baseline, gaps);
    }

    private void fromEarlierRun(Runnable reading) {
        try {
            reading.run();
        } catch (KtrailException | UncheckedIOException e) {
            String detail = e.getMessage() + ", so changes made while no recorder ran are not reported";
            sink.publish(RecordStream.CHANGES, new Feature(Feature.EARLIER_BASELINE, false, detail));
        }
    }

    private void end() {
        ended = true;
        releaseModuleHold();
        baselineRead.countDown();
    }

    private void releaseModuleHold() {
        FactSink.Hold hold = signals.takeModuleHold();
        if (hold != null) {
            hold.close();
        }
    }
}
