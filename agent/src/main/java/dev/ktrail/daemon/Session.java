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
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.Feature;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.HostRules;
import dev.ktrail.format.fact.ModulesOverdue;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.format.perf.RecordType;
import dev.ktrail.inventory.Inventory;
import dev.ktrail.inventory.RunningKernel;
import dev.ktrail.journal.JournalWriter;
import dev.ktrail.linux.Clocks;
import dev.ktrail.linux.Cpus;
import dev.ktrail.linux.ErrnoException;
import dev.ktrail.model.hooks.EarlierRun;
import dev.ktrail.model.hooks.RuleTypos;
import dev.ktrail.probe.ProbePlan;
import dev.ktrail.probe.ProbeResolver;
import dev.ktrail.probe.spec.ProbeKind;
import dev.ktrail.worker.Role;
import dev.ktrail.worker.Supervisor;
import dev.ktrail.worker.Worker;
import java.io.IOException;
import java.time.Duration;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The parts of one run, in the order in which they start and stop. The control thread calls it, except for status. */
final class Session implements Capture.Observer {
    /** A model that is further behind is still at work. */
    private static final long MAX_IDLE_LAG_NS = TimeUnit.SECONDS.toNanos(7);

    /** What a session asks of the loop that drives it; any thread may call. */
    interface Driver {
        void say(String message);

        /** Asks for an early {@link #tick}. */
        void wake();

        /** The monotonic clock. */
        long nowNs();
    }

    private final Driver driver;
    private final StoreAccess store;
    private final PerfSupport support;
    private final Target target;
    private final int cpus;
    private final FactTally tally;
    private final LongSupplier clock;
    private final long startNs;
    private final ClockWatch wallClock;
    private final Supervisor supervisor;
    private final HeapTrimmer heap = new HeapTrimmer();
    private final Handoff handoff;
    private final Outbox outbox;
    private final Supplier<FactSink.Hold> holdAtLastMark;
    private final Inventory inventory;
    private final Capture capture;
    private final ProbeSet probes;
    private final TaskContext tasks;
    private List<EventGroup> moduleEvents = List.of();
    private boolean sampling;
    private HostRules rules = HostRules.NONE;
    private volatile @Nullable LiveDecoder live;

    private volatile @Nullable CpuWatch cpuWatch;
    private volatile @Nullable JournalWriter journal;
    private @Nullable Pipeline pipeline;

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
        clock = driver::nowNs;
        supervisor = new Supervisor(clock, this::workerChanged);
        wallClock = new ClockWatch();
        RunStarted run = Host.run(version, cpus);
        startNs = run.monoNs();
        handoff = new Handoff(Pipeline.QUEUE_BYTES, this::published, this::published);
        handoff.put(new Batch.RunStart(run));
        outbox = new Outbox(handoff, run.monoNs());
        holdAtLastMark = () -> outbox.holdAtLastMark(new ModulesOverdue(clock.getAsLong()));
        inventory = new Inventory(
                outbox, settings.intervals(), earlier == null ? EarlierKnowledge.NONE : new EarlierRun(earlier, run));
        ProbeOptions options = settings.probeOptions();
        capture = new Capture(
                new Capture.Settings(
                        target, online, settings.changeRingBytes(), settings.ringBytes(), options.stacks()),
                support,
                outbox,
                this);
        probes = new ProbeSet(capture.groups(), resolver, options, clock, outbox, driver::say, driver::wake);
        tasks = new TaskContext(options.stacks(), capture.coverage(), outbox);
    }

    /** Returns once every event is live and the store has all that came before. Supervision begins then. */
    void start(Settings settings, List<ProbePlan> plans, LiveDecoder.Audience audience, Patience patience)
            throws IOException, InterruptedException {
        support.features().forEach(feature -> outbox.publish(RecordStream.CHANGES, feature));
        expect(settings.rules());
        probes.removeAbandonedDefinitions();
        Worker clockWorker = wallClock.start(outbox);
        cpuWatch = capture.start(!plans.isEmpty(), clock);
        inventory.start();
        patience.await("the kernel's lists of hooks", inventory::awaitBaseline);
        outbox.limitHolds();
        if (support.cpuWide()) {
            moduleEvents = ModuleEvents.open(capture.groups(), outbox, inventory);
        }
        live = new LiveDecoder(audience, startNs, fact -> outbox.publish(RecordStream.CHANGES, fact), this::missed);
        if (plans.stream().anyMatch(plan -> plan.kind() == ProbeKind.FTRACE)) {
            // Its attachment alone can write more pokes than the hand-off holds.
            startPipeline();
        }
        commit(prepareProbes(settings, plans));
        Pipeline started = startPipeline();
        started.catchUp(patience);
        probes.reconcile();
        Worker sync = Objects.requireNonNull(journal).syncWorker();
        List.of(capture.worker(), inventory.worker(), clockWorker, sync).forEach(supervisor::watch);
        started.watchBy(supervisor);
        // Seconds of unpacking would disturb a brief measurement of one process.
        boolean measuring = !plans.isEmpty() && !(target instanceof Target.Everything);
        supervisor.watch(inventory.startVerifying(outbox::markNs, !measuring));
        tellTypos();
    }

    private Pipeline startPipeline() throws ErrnoException {
        Pipeline running = pipeline;
        if (running == null) {
            JournalWriter writer = store.open();
            journal = writer;
            running = new Pipeline(
                    handoff,
                    sink -> capture.identifying(tasks.withSymbols(sink)),
                    writer,
                    writer::close,
                    Objects.requireNonNull(live),
                    this::published);
            pipeline = running;
            running.start();
        }
        return running;
    }

    Supervisor supervisor() {
        return supervisor;
    }

    /** Does all of a reload that can be refused. However that fails, nothing has changed. */
    ProbeSet.Replacement prepareReload(Settings settings) throws IOException {
        ProbeSet.Replacement replacement = prepareProbes(settings, probes.resolve(settings.probes()));
        return () -> {
            commit(replacement);
            expect(settings.rules());
            tellTypos();
            inventory.reconfigure(settings.intervals());
            Objects.requireNonNull(journal).retain(settings.store().retention());
        };
    }

    private void expect(HostRules newRules) {
        if (!newRules.equals(rules)) {
            rules = newRules;
            outbox.publish(RecordStream.CHANGES, newRules);
        }
    }

    private void tellTypos() {
        RuleTypos.of(rules, RunningKernel::functionNames).forEach(driver::say);
    }

    private ProbeSet.Replacement prepareProbes(Settings settings, List<ProbePlan> plans) throws ErrnoException {
        try {
            if (!sampling && !plans.isEmpty()) {
                capture.startSampling();
                sampling = true;
                tasks.describeProcesses();
            }
            return probes.prepare(settings.probes(), plans, settings.maxRate());
        } catch (ErrnoException | RuntimeException e) {
            stopNeedlessSampling();
            throw e;
        }
    }

    private void commit(ProbeSet.Replacement replacement) throws ErrnoException {
        replacement.commit();
        stopNeedlessSampling();
        Objects.requireNonNull(live).feedSamples(probes.pairs());
    }

    private void stopNeedlessSampling() throws ErrnoException {
        if (sampling && probes.isEmpty()) {
            sampling = false;
            capture.stopSampling();
        }
    }

    void launched(int pid) {
        capture.coverage().launched(pid);
    }

    /** With no probes, only hotplug must be noticed within a second. Returns whether that was all there was to do. */
    boolean glance() throws IOException, InterruptedException {
        if (sampling || target instanceof Target.Running) {
            return false;
        }
        Objects.requireNonNull(cpuWatch).check(wallClock.stepped());
        return true;
    }

    /** All housekeeping. Probes go first: one whose code has gone must not be opened on a new CPU. */
    void tick() throws IOException, InterruptedException {
        probes.reconcile();
        supervisor.check();
        long nowNs = clock.getAsLong();
        heap.tick(nowNs, nowNs - Objects.requireNonNull(live).reachedNs() > MAX_IDLE_LAG_NS);
        Objects.requireNonNull(cpuWatch).check(wallClock.stepped());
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

    int cpus() {
        return cpus;
    }

    /**
     * Detaches first, so that the recording shows the kernel as ktrail leaves it. It gives up on a worker that hangs,
     * unless that holds the drain's lock. Returns whether the recording is whole.
     */
    boolean stop(String reason) throws ErrnoException, InterruptedException {
        Pipeline running = pipeline;
        boolean stored;
        try {
            probes.close();
            inventory.moduleEventsClosing();
            capture.groups().close(moduleEvents);
            capture.finish();
            tasks.reportMissedChildren();
        } finally {
            probes.removeDefinitions();
            inventory.stop();
            wallClock.close();
            outbox.end(reason);
            stored = running == null || running.finish();
        }
        if ((running == null || running.close()) && capture.worker().join(Duration.ZERO)) {
            capture.close();
            handoff.close();
        }
        return stored;
    }

    Status status(boolean started) {
        Map<String, Long> records = new TreeMap<>();
        for (int type = 0; type < CaptureCounters.RECORD_TYPES; type++) {
            records.merge(RecordType.label(type), capture.counters().records(type), Long::sum);
        }
        records.put(RecordType.MODULE_EVENT_LABEL, capture.counters().moduleEvents());
        JournalWriter running = journal;
        Map<Status.Loss, Long> lost = tally.lost();
        for (RecordStream stream : RecordStream.values()) {
            long dropped = running == null ? 0 : running.dropped(stream);
            lost.put(new Status.Loss(stream, Gap.Reason.STORE_FAILED), dropped);
        }
        CpuWatch watch = cpuWatch;
        LiveDecoder decoder = live;
        Map<Role, Boolean> workers = supervisor.workers();
        long nowNs = clock.getAsLong();
        Long verifiedNs = inventory.verifiedNs();
        return new Status(
                started && workers.getOrDefault(Role.DRAIN, true) && workers.getOrDefault(Role.DISPATCH, true),
                running == null
                        ? null
                        : running.storeUp()
                                && workers.getOrDefault(Role.STORE, true)
                                && workers.getOrDefault(Role.SYNC, true),
                workers,
                supervisor.obstacles(),
                decoder == null ? null : Duration.ofNanos(Math.max(0, nowNs - decoder.reachedNs())),
                verifiedNs == null ? null : Clocks.wallNanos() - (nowNs - verifiedNs),
                workers.getOrDefault(Role.VERIFY, true) ? inventory.verified() : null,
                running == null ? 0 : running.bytes(),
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

    /** The recording is whole, but the model needs the lists again. */
    private void missed(Gap gap) {
        inventory.gap(gap);
    }

    /** A reader must know when nothing was being checked. The feature's own line tells the operator. */
    private void workerChanged(Role role, boolean up, String message) {
        String feature = role == Role.INVENTORY ? Feature.INVENTORY : role == Role.VERIFY ? Feature.CODE_CHECK : null;
        if (feature != null) {
            outbox.publish(RecordStream.CHANGES, new Feature(feature, up, up ? null : message));
        }
        driver.wake();
        if (feature == null || up) {
            driver.say(message);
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
    public void drained() {
        supervisor.check();
    }
}
