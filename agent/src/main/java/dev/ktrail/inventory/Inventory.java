package dev.ktrail.inventory;

import dev.ktrail.format.Batch;
import dev.ktrail.format.EarlierKnowledge;
import dev.ktrail.format.FactSink;
import dev.ktrail.format.KtrailException;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.CodeCheck;
import dev.ktrail.format.fact.Feature;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.TextScan;
import dev.ktrail.linux.Clocks;
import dev.ktrail.symbols.TracepointFormat;
import dev.ktrail.worker.Job;
import dev.ktrail.worker.Role;
import dev.ktrail.worker.Worker;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Keeps a recording supplied with what the rings do not tell, from a worker of its own. */
public final class Inventory {
    /** Just over the usual interval, so that this wakes nobody in vain. */
    private static final Duration LONGEST_WAIT = Duration.ofSeconds(11);

    private static final String NOT_SCANNED = "verify_interval is 0, so changed code is not looked for; set it again";

    private final KernelPaths paths;
    private final FactSink sink;
    private final EarlierKnowledge earlier;
    private final Signals signals = new Signals();
    private final FactSink.Hold firstHold;
    private final CountDownLatch baselineRead = new CountDownLatch(1);
    private final Semaphore wakeUps = new Semaphore(0);
    private final Worker worker = new Worker(Role.INVENTORY, new Reading());
    private final CodeWatch code;
    private volatile @Nullable TextScanner scanner;
    private boolean started;
    private volatile Settings settings;
    private volatile boolean closing;
    private volatile boolean ended;

    /**
     * Zero switches either interval off.
     *
     * @param allSigners whether to find the signer of every module, and not only of new and foreign ones
     */
    public record Settings(Duration reconcileInterval, Duration verifyInterval, boolean allSigners) {
        public Settings(Duration reconcileInterval, Duration verifyInterval) {
            this(reconcileInterval, verifyInterval, false);
        }
    }

    /**
     * Holds the marks back until the first snapshot is in. Made before the rings are enabled, it thus puts symbols and
     * the baseline ahead of every record.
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
        code = new CodeWatch(paths, sink, signals, () -> this.settings.verifyInterval());
        signals.passOn(code::heard);
    }

    /** The running kernel at this moment, as a run with no records. */
    public static List<Batch> snapshot(boolean allSigners) {
        return RunningKernel.snapshot(KernelPaths.RUNNING, allSigners);
    }

    public Worker worker() {
        return worker;
    }

    /** To be called once the rings are enabled, so that no change falls between them and the snapshot. */
    public void start() {
        started = true;
        worker.start();
    }

    /**
     * Begins to compare the kernel's code with the vendor's files. To be called once the recording is under way.
     *
     * @param markNs gives the time of the latest mark
     * @param atOnce false to wait for the interval
     */
    public Worker startVerifying(LongSupplier markNs, boolean atOnce) {
        return code.start(markNs, atOnce);
    }

    /** What the latest such comparison covered; null before the first, and while there are none. */
    public @Nullable CodeCheck verified() {
        return code.latest();
    }

    /** Waits until the first snapshot is published; false if the time ran out first. */
    public boolean awaitBaseline(Duration timeout) throws InterruptedException {
        return baselineRead.await(timeout.toNanos(), TimeUnit.NANOSECONDS);
    }

    public void reconfigure(Settings changed) {
        boolean scans = !changed.verifyInterval().isZero();
        if (scans == settings.verifyInterval().isZero()) {
            sink.publish(RecordStream.CHANGES, new Feature(Feature.TEXT_SCAN, scans, scans ? null : NOT_SCANNED));
        }
        settings = changed;
        wake();
        code.ask();
    }

    /** When the latest comparison of the kernel's code began, on the monotonic clock; null before the first. */
    public @Nullable Long verifiedNs() {
        TextScanner text = scanner;
        return text == null ? null : text.verifiedNs();
    }

    /**
     * Takes every batch of changes from the drain thread, before the mark that covers it. It never blocks.
     *
     * @param holdSinceLastMark gives a hold whose time is that of the latest mark
     */
    public void observe(Batch.Records changes, Supplier<FactSink.Hold> holdSinceLastMark) {
        if (signals.observe(changes, holdSinceLastMark)) {
            wake();
        }
        if (ended) {
            releaseModuleHold();
        }
    }

    /** Takes every gap, open and closed, from any thread. It never blocks. */
    public void gap(Gap gap) {
        if (TextScan.missesPokes(gap)) {
            signals.modules().gap(Clocks.monotonicNanos());
            signals.gap(gap);
            wake();
        }
    }

    /**
     * Says that {@code module_load} and {@code module_free} are recorded from now on.
     *
     * @param markNs gives the time of the latest mark
     */
    public void moduleEventsOpened(List<TracepointFormat> formats, LongSupplier markNs) {
        signals.modules().open(formats, markNs, Clocks.monotonicNanos());
    }

    public void moduleEventsClosing() {
        signals.modules().close();
    }

    /** Finishes the read that is under way, unless it hangs, and names the modules that the last records need. */
    public void stop() throws InterruptedException {
        closing = true;
        code.stop();
        if (!started) {
            end();
        }
        wake();
        if (awaitBaseline(LONGEST_WAIT)) {
            worker.join(Duration.ZERO);
        }
    }

    private void wake() {
        if (wakeUps.availablePermits() == 0) {
            wakeUps.release();
        }
    }

    private @Nullable TextReading readBaseline(Surveyor surveyor) {
        try (firstHold) {
            fromEarlierRun(() -> earlier.hooks().ifPresent(hooks -> {
                hooks.processes().forEach(pid -> signals.processes().watch(pid, hooks.asOfNs()));
                firstHold.publish(RecordStream.CHANGES, hooks);
            }));
            return surveyor.snapshot(firstHold, !settings.verifyInterval().isZero());
        }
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
        firstHold.close();
        releaseModuleHold();
        baselineRead.countDown();
    }

    private void releaseModuleHold() {
        FactSink.Hold hold = signals.takeModuleHold();
        if (hold != null) {
            hold.close();
        }
    }

    private final class Reading implements Job {
        private @Nullable Schedule schedule;
        private @Nullable TextReading baseline;
        private boolean compared;
        private long dueNs;

        /** The first snapshot has no deadline but that of whoever starts the recorder. */
        @Override
        public Duration longestWait() {
            return schedule == null ? Duration.ofDays(1) : LONGEST_WAIT;
        }

        @Override
        public boolean await() throws InterruptedException {
            if (schedule == null) {
                Surveyor surveyor = new Surveyor(paths, sink, signals);
                surveyor.onModules(code::ask);
                long gaps = signals.gaps();
                baseline = readBaseline(surveyor);
                scanner = baseline == null ? null : new TextScanner(paths, signals, baseline, gaps);
                schedule = new Schedule(surveyor, signals, scanner, Clocks::monotonicNanos);
                baselineRead.countDown();
            } else if (!closing) {
                long waitNs = Math.min(dueNs - Clocks.monotonicNanos(), LONGEST_WAIT.toNanos());
                boolean _ = wakeUps.tryAcquire(waitNs, TimeUnit.NANOSECONDS);
            }
            return !closing;
        }

        @Override
        public void step() {
            compareWithEarlierRun();
            dueNs = Objects.requireNonNull(schedule).step(settings);
        }

        @Override
        public void finish() {
            compareWithEarlierRun();
            Objects.requireNonNull(schedule).finish();
        }

        private void compareWithEarlierRun() {
            if (!compared) {
                compared = true;
                fromEarlierRun(() -> earlier.text(baseline == null ? null : baseline.baseline())
                        .ifPresent(text -> sink.publish(RecordStream.CHANGES, text)));
            }
        }

        @Override
        public void release() {
            end();
        }
    }
}
