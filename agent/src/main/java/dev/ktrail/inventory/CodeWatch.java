package dev.ktrail.inventory;

import dev.ktrail.format.FactSink;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.CodeCheck;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.Feature;
import dev.ktrail.format.fact.FirstReadings;
import dev.ktrail.format.fact.TextScan;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.inventory.code.CodeChecker;
import dev.ktrail.inventory.code.CodeChecker.Stir;
import dev.ktrail.inventory.code.RecordedChanges;
import dev.ktrail.linux.Clocks;
import dev.ktrail.worker.Job;
import dev.ktrail.worker.Role;
import dev.ktrail.worker.Worker;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Checks the kernel's code at the start, when modules have changed, and on the interval. That can take seconds, so it has a worker of its own. */
final class CodeWatch implements Job {
    private static final Duration LONGEST_WAIT = Duration.ofSeconds(11);
    private static final long POLL_MILLIS = 500;
    private static final int MAX_CHANGES = 1 << 16;

    /** It rests this many times as long as it worked, so that no rate of module loading can keep it busy. */
    private static final int REST = 10;

    private final KernelPaths paths;
    private final FactSink sink;
    private final Signals signals;
    private final Supplier<Duration> interval;
    private final Worker worker = new Worker(Role.VERIFY, this);
    private final CodeChecker checker;
    private final Semaphore wakeUps = new Semaphore(0);
    private final BlockingQueue<RecordedChanges.Change> changes = new LinkedBlockingQueue<>(MAX_CHANGES);
    private final AtomicBoolean missed = new AtomicBoolean();
    private volatile boolean asked;
    private volatile boolean closing;
    private volatile @Nullable CodeCheck latest;
    private LongSupplier markNs = () -> 0;
    private @Nullable CodeCheck published;
    private List<FirstReadings.Copy> publishedCopies = List.of();
    private long startedNs;
    private long waitedNs;
    private long restedNs;
    private long checkedGaps;
    private long heardGaps;
    private boolean lost;

    CodeWatch(KernelPaths paths, FactSink sink, Signals signals, Supplier<Duration> interval) {
        this.paths = paths;
        this.sink = sink;
        this.signals = signals;
        this.interval = interval;
        checker = CodeChecker.ofRecorder(new LocalMachine(paths), this::changesUntil);
    }

    /** @param marks gives the time up to which all records have been heard */
    Worker start(LongSupplier marks, boolean atOnce) {
        markNs = marks;
        startedNs = Clocks.monotonicNanos();
        asked = atOnce;
        return worker.start();
    }

    /** Null before the first check, and while there are none. */
    @Nullable
    CodeCheck latest() {
        return interval.get().isZero() ? null : latest;
    }

    /** Takes each poke and symbol outside the kernel image, from the drain thread. */
    void heard(PerfRecord record) {
        if (interval.get().isZero() || !changes.offer(Objects.requireNonNull(RecordedChanges.Change.of(record)))) {
            missed.set(true);
        }
    }

    /** To be called whenever the modules or the interval have changed. */
    void ask() {
        asked = true;
        wakeUps.release();
    }

    /** A check that is under way is abandoned. */
    synchronized void stop() {
        closing = true;
        wakeUps.release();
    }

    @Override
    public Duration longestWait() {
        return LONGEST_WAIT;
    }

    @Override
    public boolean await() throws InterruptedException {
        boolean _ = wakeUps.tryAcquire(
                Math.min(dueNs() - Clocks.monotonicNanos(), LONGEST_WAIT.toNanos()), TimeUnit.NANOSECONDS);
        wakeUps.drainPermits();
        return !closing;
    }

    private long dueNs() {
        Duration every = interval.get();
        return every.isZero()
                ? Long.MAX_VALUE
                : Math.min(startedNs + every.toNanos(), asked ? restedNs : Long.MAX_VALUE);
    }

    @Override
    public void step() throws InterruptedException {
        if (dueNs() > Clocks.monotonicNanos()) {
            return;
        }
        long gaps = signals.gaps();
        Stir stir = gaps != checkedGaps ? Stir.GAP : signals.lastPokeNs() >= startedNs ? Stir.POKES : Stir.NOTHING;
        asked = false;
        checkedGaps = gaps;
        startedNs = Clocks.monotonicNanos();
        waitedNs = 0;
        try {
            report(checker.check(stir, worker::progress));
        } catch (IOException e) {
            // What fails from the start is told as a missing kcore or kallsyms.
            if (latest != null) {
                publish(new Feature(Feature.CODE_CHECK, false, e.getMessage()));
            }
            latest = null;
            changes.clear();
            missed.set(true);
        }
        long nowNs = Clocks.monotonicNanos();
        restedNs = nowNs + TextScan.SETTLE_NS + REST * (nowNs - startedNs - waitedNs);
    }

    private synchronized void publish(Fact fact) {
        if (!closing) {
            sink.publish(RecordStream.CHANGES, fact);
        }
    }

    private void report(CodeCheck check) {
        FirstReadings readings = checker.firstReadings();
        // Whoever takes the readings up must not lay later changes to a gap that has been dealt with.
        if (!readings.copies().equals(publishedCopies) || (lost && !publishedCopies.isEmpty())) {
            publish(readings);
        }
        if (!check.equals(published)) {
            publish(check);
        }
        if (latest == null && published != null) {
            publish(new Feature(Feature.CODE_CHECK, true, null));
        }
        publishedCopies = readings.copies();
        published = check;
        latest = check;
    }

    private RecordedChanges.News changesUntil(long timeNs) throws InterruptedException {
        long fromNs = Clocks.monotonicNanos();
        while (markNs.getAsLong() < timeNs && !closing) {
            worker.progress();
            Thread.sleep(POLL_MILLIS);
        }
        waitedNs = Clocks.monotonicNanos() - fromNs;
        long gaps = signals.gaps();
        lost = missed.getAndSet(false) || gaps != heardGaps || signals.uncoveredCpuIsOnline(paths);
        heardGaps = gaps;
        List<RecordedChanges.Change> all = new ArrayList<>();
        changes.drainTo(all);
        return new RecordedChanges.News(all, !lost);
    }
}
