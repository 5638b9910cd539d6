package dev.ktrail.daemon;

import dev.ktrail.capture.Capture;
import dev.ktrail.capture.CaptureCounters;
import dev.ktrail.capture.CpuWatch;
import dev.ktrail.capture.EventGroup;
import dev.ktrail.capture.Handoff;
import dev.ktrail.capture.Outbox;
import dev.ktrail.capture.PerfSupport;
import dev.ktrail.capture.ResourceBudget;
import dev.ktrail.capture.Target;
import dev.ktrail.daemon.probes.ProbeOptions;
import dev.ktrail.daemon.probes.ProbeSet;
import dev.ktrail.format.Batch;
import dev.ktrail.format.EarlierKnowledge;
import dev.ktrail.format.FactSink;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.Recording;
import dev.ktrail.format.fact.ExpectedHooks;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.Feature;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.format.perf.RecordType;
import dev.ktrail.inventory.Inventory;
import dev.ktrail.linux.Clocks;
import dev.ktrail.linux.Cpus;
import dev.ktrail.linux.ErrnoException;
import dev.ktrail.model.hooks.EarlierRun;
import dev.ktrail.probe.ProbePlan;
import dev.ktrail.probe.ProbeResolver;
import dev.ktrail.probe.spec.ProbeKind;
import java.io.IOException;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The parts of one run, in the order in which they start and stop. The control thread calls it, except for status. */
final class Session implements Capture.Observer {
    private static final int HANDOFF_BYTES = 96 << 20;
    private static final long STALLED_NS = TimeUnit.SECONDS.toNanos(10);

    /** What a session asks of the loop that drives it; any thread may call. */
    interface Driver {
        void say(String message);

        /** Asks for an early {@link #tick}. */
        void wake();

        void failed(Throwable cause);
    }

    private final Driver driver;
    private final StoreAccess store;
    private final PerfSupport support;
    private final Target target;
    private final int cpus;
    private final FactTally tally;
    private final ClockWatch clock;
    private final Handoff handoff;
    private final Outbox outbox;
    private final Supplier<FactSink.Hold> holdAtLastMark;
    private final Inventory inventory;
    private final Capture capture;
    private final ProbeSet probes;
    private final TaskContext tasks;
    private List<EventGroup> moduleEvents = List.of();
    private boolean sampling;
    private @Nullable ExpectedHooks expectedHooks;
    private volatile @Nullable LiveDecoder live;

    private volatile @Nullable CpuWatch cpuWatch;
    private volatile @Nullable Writer writer;

    /** The run begins here and its rings are enabled moments later, so whatever is slow must have come before. */
    Session(Settings settings, String version, StoreAccess store, Target target, ProbeResolver resolver, Driver driver)
            throws IOException {
        this.driver = driver;
        this.store = store;
        this.target = target;
        BitSet online = Cpus.online();
        cpus = online.cardinality();
        ResourceBudget.reserveDescriptors(
                (long) cpus
                        * (ResourceBudget.FIXED_DESCRIPTORS_PER_CPU
                                + settings.probes().size()),
                cpus);
        support = PerfSupport.detect(online);
        if (settings.probes().isEmpty()) {
            support.requireCpuWide();
        }
        if (target instanceof Target.Cgroup cgroup) {
            Targets.tryCgroup(cgroup.directory(), online.nextSetBit(0));
        }
        tally = new FactTally(driver::say);
        Recording earlier = store.earlier();
        clock = new ClockWatch();
        RunStarted run = Host.run(version, cpus);
        handoff = new Handoff(HANDOFF_BYTES, this::published);
        handoff.put(new Batch.RunStart(run));
        outbox = new Outbox(handoff, run.monoNs());
        holdAtLastMark = outbox::holdAtLastMark;
        inventory = new Inventory(
                outbox, settings.intervals(), earlier == null ? EarlierKnowledge.NONE : new EarlierRun(earlier, run));
        ProbeOptions options = settings.probeOptions();
        capture = new Capture(
                new Capture.Settings(
                        target, online, settings.changeRingBytes(), settings.ringBytes(), options.stacks()),
                support,
                outbox,
                this);
        probes = new ProbeSet(capture.groups(), resolver, options, outbox, driver::say, driver::wake);
        tasks = new TaskContext(options.stacks(), capture.coverage(), outbox);
    }

    /** Returns once every event is live and the store has all that came before. */
    void start(Settings settings, List<ProbePlan> plans, LiveDecoder.Audience audience)
            throws IOException, InterruptedException {
        support.features().forEach(feature -> outbox.publish(RecordStream.CHANGES, feature));
        expect(settings.expectedHooks());
        clock.start(outbox, driver::say);
        cpuWatch = capture.start(!plans.isEmpty());
        inventory.start();
        inventory.awaitBaseline();
        if (support.cpuWide()) {
            moduleEvents = ModuleEvents.open(capture.groups(), outbox);
        }
        live = new LiveDecoder(audience, fact -> outbox.publish(RecordStream.CHANGES, fact), driver::say);
        if (plans.stream().anyMatch(plan -> plan.kind() == ProbeKind.FTRACE)) {
            // Its attachment alone can write more pokes than the hand-off holds.
            startWriter();
        }
        attach(settings, plans);
        startWriter().catchUp();
        probes.reconcile();
    }

    private Writer startWriter() {
        Writer running = writer;
        if (running == null) {
            running = new Writer(
                    handoff,
                    store.open(),
                    Objects.requireNonNull(live),
                    sink -> capture.identifying(tasks.withSymbols(sink)),
                    driver::failed);
            writer = running;
        }
        return running;
    }

    /** Leaves everything as it was if a new probe cannot be attached. */
    void reload(Settings settings) throws IOException {
        attach(settings, probes.resolve(settings.probes()));
        probes.reconcile();
        expect(settings.expectedHooks());
        inventory.reconfigure(settings.intervals());
        startWriter().journal().retain(settings.store().retention());
    }

    private void expect(@Nullable ExpectedHooks rules) {
        if (!Objects.equals(rules, expectedHooks)) {
            expectedHooks = rules;
            outbox.publish(RecordStream.CHANGES, rules == null ? new ExpectedHooks(null) : rules);
        }
    }

    private void attach(Settings settings, List<ProbePlan> plans) throws ErrnoException {
        try {
            if (!sampling && !plans.isEmpty()) {
                capture.startSampling();
                sampling = true;
                tasks.describeProcesses();
            }
            probes.replace(settings.probes(), plans, settings.maxRate());
        } finally {
            if (sampling && probes.isEmpty()) {
                sampling = false;
                capture.stopSampling();
            }
        }
        if (live != null) {
            live.feedSamples(probes.pairs());
        }
    }

    void launched(int pid) {
        capture.coverage().launched(pid);
    }

    /** The housekeeping of each second. Probes go first: one whose code has gone must not be opened on a new CPU. */
    void tick() throws IOException, InterruptedException {
        probes.reconcile();
        Objects.requireNonNull(cpuWatch).check(clock.stepped());
        if (sampling) {
            tasks.recoverFromLoss();
        }
        if (capture.counters().records(RecordType.TEXT_POKE) > 0 && tally.undetermined(Feature.TEXT_POKE)) {
            outbox.publish(RecordStream.CHANGES, new Feature(Feature.TEXT_POKE, true, null));
        }
    }

    /** Whether the process of {@code --pid} and all its descendants have ended. */
    boolean targetEnded() throws ErrnoException {
        return target instanceof Target.Running && !capture.coverage().anyRunning();
    }

    boolean draining() {
        return Clocks.monotonicNanos() - capture.drainedNs() < STALLED_NS;
    }

    int cpus() {
        return cpus;
    }

    /** Detaches first, so that the recording shows the kernel as ktrail leaves it. */
    void stop(String reason) throws ErrnoException, InterruptedException {
        try {
            probes.close();
            capture.groups().close(moduleEvents);
            capture.finish();
            tasks.reportMissedChildren();
        } finally {
            inventory.close();
            clock.close();
            outbox.end(reason);
            Writer running = writer;
            if (running != null) {
                running.join();
            }
        }
        capture.close();
        handoff.close();
    }

    Status status(boolean started) {
        Map<String, Long> records = new TreeMap<>();
        for (int type = 0; type < CaptureCounters.RECORD_TYPES; type++) {
            records.merge(RecordType.label(type), capture.counters().records(type), Long::sum);
        }
        records.put(RecordType.MODULE_EVENT_LABEL, capture.counters().moduleEvents());
        Writer running = writer;
        Map<Status.Loss, Long> lost = tally.lost();
        for (RecordStream stream : RecordStream.values()) {
            long dropped = running == null ? 0 : running.journal().dropped(stream);
            lost.put(new Status.Loss(stream, Gap.Reason.STORE_FAILED), dropped);
        }
        CpuWatch watch = cpuWatch;
        LiveDecoder decoder = live;
        return new Status(
                started && draining() && (decoder == null || decoder.running()),
                running != null && running.journal().storeUp(),
                running == null ? 0 : running.journal().bytes(),
                watch == null || !support.cpuWide() ? cpus : watch.uncovered(),
                records,
                lost,
                probes.status(),
                tally.features());
    }

    private void published(Fact fact) {
        tally.observe(fact);
        if (fact instanceof Gap gap) {
            inventory.gap(gap);
            tasks.gap(gap);
        }
    }

    @Override
    public void changes(Batch.Records records) {
        inventory.observe(records, holdAtLastMark);
    }

    @Override
    public void say(String message) {
        driver.say(message);
    }

    @Override
    public void failed(Throwable cause) {
        driver.failed(cause);
    }
}
