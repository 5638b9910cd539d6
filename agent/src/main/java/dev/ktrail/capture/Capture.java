package dev.ktrail.capture;

import dev.ktrail.capture.process.Identities;
import dev.ktrail.capture.process.Scope;
import dev.ktrail.capture.process.TaskHistory;
import dev.ktrail.format.Batch;
import dev.ktrail.format.BatchSink;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.Units;
import dev.ktrail.linux.ErrnoException;
import dev.ktrail.linux.Mapping;
import dev.ktrail.linux.PerfAttr;
import dev.ktrail.linux.Self;
import dev.ktrail.worker.Role;
import dev.ktrail.worker.Worker;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.BitSet;
import java.util.function.LongSupplier;

/**
 * Everything between {@code perf_event_open} and the hand-off. One thread, the control thread, opens, steers and closes
 * it; the drain has a worker of its own.
 */
public final class Capture implements AutoCloseable {
    private static final int HISTORY_BYTES = 2 << 20;

    /**
     * @param changeRingBytes as {@link RingSizes#round} gives it, or 0 for the default; likewise the next
     * @param buildIds whether mappings carry build ids, as stacks need
     */
    public record Settings(Target target, BitSet cpus, int changeRingBytes, int sampleRingBytes, boolean buildIds) {}

    /** What capture tells its owner. */
    public interface Observer {
        /** A batch of changes, before any mark covers it. It is lent, and the call must not block. */
        void changes(Batch.Records records);

        /** A line for the operator. */
        void say(String message);

        /** The drain has made a full pass, as it does at least every few seconds. The call must not block. */
        void drained();
    }

    private final Settings settings;
    private final PerfSupport support;
    private final Outbox outbox;
    private final Observer observer;
    private final CaptureCounters counters = new CaptureCounters();
    private final Mapping historyMemory = Mapping.anonymous(HISTORY_BYTES);
    private final Mapping scratch = Mapping.anonymous(Batch.Records.MAX_BYTES);
    private final TaskHistory history = new TaskHistory(historyMemory.buffer());
    private final Drain drain;
    private final DrainLoop loop;
    private final Rings rings;
    private final Coverage coverage;
    private final EventGroups groups;
    private final Worker worker;

    /** Opens no event yet. */
    public Capture(Settings settings, PerfSupport support, Outbox outbox, Observer observer) throws ErrnoException {
        this.settings = settings;
        this.support = support;
        this.outbox = outbox;
        this.observer = observer;
        Target target = settings.target();
        Scope scope = target instanceof Target.Running || target instanceof Target.Launch ? new Scope() : null;
        Sieve sieve = new Sieve(Self.pid(), scope, history);
        drain = new Drain(
                outbox, sieve, new SpanMover(outbox, sieve, counters, scratch.buffer(), observer::changes), scope);
        coverage = new Coverage(target, scope, drain, support.cpuWide());
        loop = new DrainLoop(drain, observer::drained);
        worker = new Worker(Role.DRAIN, loop);
        outbox.onFact(loop::noted);
        rings = new Rings(support, drain, loop);
        groups = new EventGroups(support, rings, drain, coverage, outbox, settings.cpus());
    }

    /**
     * Starts recording kernel changes and following tasks.
     *
     * @param sampling whether to leave locked memory for sample rings
     * @param clock monotonic, for the watch that is returned
     */
    public CpuWatch start(boolean sampling, LongSupplier clock) throws ErrnoException {
        sizeRings(sampling);
        EventGroup changes = null;
        if (support.cpuWide()) {
            openTasks(new EventSpec.Reach.Machine());
            changes = groups.open(new EventSpec(
                    support.changes(), RecordStream.CHANGES, new EventSpec.Reach.Machine(), null, null, null));
            changes.enable();
        }
        coverage.takeStock();
        if (!support.cpuWide() && coverage.followsProcesses()) {
            openTasks(new EventSpec.Reach.OfTarget(true));
        }
        worker.start();
        return new CpuWatch(new LiveCpus(groups, changes), settings.cpus(), clock, outbox, observer::say);
    }

    /** Mappings are wanted even without stacks: they name the executable of a process that has exited. */
    private void openTasks(EventSpec.Reach reach) throws ErrnoException {
        PerfAttr attr = PerfSupport.quiet(PerfAttr.dummy())
                .set(PerfAttr.Flag.TASK, PerfAttr.Flag.COMM, PerfAttr.Flag.COMM_EXEC)
                .set(PerfAttr.Flag.MMAP, PerfAttr.Flag.MMAP2);
        if (settings.buildIds() && support.accepts(attr.copy().set(PerfAttr.Flag.BUILD_ID))) {
            attr.set(PerfAttr.Flag.BUILD_ID);
        }
        groups.open(new EventSpec(attr, RecordStream.TASKS, reach, null, null, null))
                .enable();
    }

    private void sizeRings(boolean sampling) throws ErrnoException {
        int cpus = settings.cpus().cardinality();
        RingSizes mapped = rings.sizes();
        RingSizes fixed = new RingSizes(
                mapped.changes() != 0 ? mapped.changes() : settings.changeRingBytes(),
                mapped.tasks(),
                settings.sampleRingBytes());
        RingSizes usual = RingSizes.defaults(cpus);
        RingSizes wanted = new RingSizes(
                !support.cpuWide() ? 0 : fixed.changes() != 0 ? fixed.changes() : usual.changes(),
                fixed.tasks() != 0 ? fixed.tasks() : usual.tasks(),
                !sampling ? 0 : fixed.samples() != 0 ? fixed.samples() : usual.samples());
        RingSizes fitted = wanted.fit(fixed, cpus, ResourceBudget.lockableBytes(cpus));
        if (!fitted.equals(wanted)) {
            observer.say("the rings are smaller than usual, " + Units.formatSize(fitted.lockedBytes(cpus))
                    + " in all, so bursts may lose records; grant CAP_IPC_LOCK or raise `ulimit -l`");
        }
        rings.resize(fitted);
    }

    /** Makes room for probes, and starts storing task records. */
    public void startSampling() throws ErrnoException {
        if (rings.sizes().samples() == 0) {
            sizeRings(true);
        }
        drain.storeTasks(true);
    }

    /** Call once every probe is closed. */
    public void stopSampling() throws ErrnoException {
        drain.storeTasks(false);
        rings.closeSampleRings();
    }

    public EventGroups groups() {
        return groups;
    }

    public Coverage coverage() {
        return coverage;
    }

    public CaptureCounters counters() {
        return counters;
    }

    public Worker worker() {
        return worker;
    }

    /** Wraps the sink of the thread that empties the hand-off, so that changes are preceded by who made them. */
    public BatchSink identifying(BatchSink sink) {
        return new Identities(sink, history, () -> {
            try {
                drain.pass(Drain.Depth.TASKS);
            } catch (ErrnoException e) {
                throw new UncheckedIOException(e);
            }
        });
    }

    /** Waits for the probes that are closing, then takes what the rings still hold and counts what they lost. */
    public void finish() throws ErrnoException, InterruptedException {
        groups.awaitClosed();
        loop.stop();
        worker.join(Duration.ZERO);
        drain.finish();
    }

    /** Call after {@link #finish}, once the drain and the hand-off's consumer are done. */
    @Override
    public void close() {
        groups.closeAll();
        rings.close();
        coverage.close();
        loop.close();
        scratch.close();
        historyMemory.close();
    }
}
