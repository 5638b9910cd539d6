package dev.ktrail.daemon;

import dev.ktrail.capture.Obstacles;
import dev.ktrail.capture.Target;
import dev.ktrail.daemon.config.Config;
import dev.ktrail.daemon.probes.ProbeSet;
import dev.ktrail.decode.Context;
import dev.ktrail.decode.Listener;
import dev.ktrail.format.KtrailException;
import dev.ktrail.linux.Clocks;
import dev.ktrail.linux.Cpus;
import dev.ktrail.linux.ErrnoException;
import dev.ktrail.linux.Signal;
import dev.ktrail.model.hooks.KernelModel;
import dev.ktrail.probe.ProbePlan;
import dev.ktrail.probe.ProbeResolver;
import dev.ktrail.worker.Job;
import dev.ktrail.worker.Role;
import dev.ktrail.worker.Worker;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A recorder from its start to its end. The thread that calls {@link #run} is the control thread: it opens and closes
 * events, does the housekeeping, and carries out what other threads ask for through the other methods.
 */
public final class Recorder {
    private static final Duration TICK = Duration.ofSeconds(1);
    /** How many ticks in a row may be mere glances. */
    private static final int MAX_GLANCES = 3;

    private final Settings settings;
    private final String version;
    private final Consumer<String> news;
    private final Consumer<String> log;
    private final Notifier notifier;
    private final LiveDecoder.Audience audience =
            new LiveDecoder.Audience(new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
    private final BlockingQueue<Request> requests = new LinkedBlockingQueue<>();
    private final AtomicReference<@Nullable String> stopReason = new AtomicReference<>();
    private final CompletableFuture<Void> ended = new CompletableFuture<>();

    private volatile boolean recording;
    private volatile @Nullable Session session;
    private volatile @Nullable CommandRunner command;

    /**
     * Neither consumer may block, since any of the recorder's threads may call it.
     *
     * @param news hears that all is well
     * @param log hears of each trouble, and of its end
     */
    public Recorder(Settings settings, String version, Consumer<String> news, Consumer<String> log) {
        this.settings = settings;
        this.version = version;
        this.news = news;
        this.log = log;
        this.notifier = new Notifier(log);
    }

    /** Has something observe the live model; to be called before {@link #run}. It does so on the decoder's thread. */
    public void observe(Consumer<KernelModel> observer) {
        audience.observers().add(observer);
    }

    /** Adds a listener to the live decoder, which then decodes samples while some function has an entry and a return probe. */
    public void listenToCalls(Function<Context, Listener> listener) {
        audience.callListeners().add(listener);
    }

    /** Adds a listener to the live decoder, which then decodes everything. */
    public void listenToHits(Function<Context, Listener> listener) {
        audience.hitListeners().add(listener);
    }

    /**
     * Records until stopped.
     *
     * @param inherited the descriptors that a command keeps
     * @param onRecording run once every event is live, before a command starts
     * @return the command's exit status, or 0 if there is none
     * @throws KtrailException if the recorder could not start or go on
     */
    public int run(BitSet inherited, Runnable onRecording) throws InterruptedException {
        List<String> words = settings.subject().command();
        CommandRunner runner =
                words.isEmpty() ? null : new CommandRunner(words, inherited, () -> stop("command exited"));
        command = runner;
        Target target = Targets.of(settings.subject(), runner);
        try (StoreAccess store = new StoreAccess(settings.store(), log)) {
            ProbeResolver resolver = Targets.resolver(settings, target);
            List<ProbePlan> plans = resolver.resolve(
                    settings.probes().stream().map(Config.Probe::request).toList());
            Targets.checkNarrowing(settings.probeOptions(), plans, Cpus.online());
            Session started = new Session(settings, version, store, target, resolver, new Driver());
            session = started;
            boolean stored;
            try {
                started.start(settings, plans, audience, new Patience(stopReason::get, log));
                announce(started, onRecording);
                control(started, runner);
            } finally {
                recording = false;
                ended.complete(null);
                notifier.stopping();
                stored = started.stop(Objects.requireNonNullElse(stopReason.get(), "failed"));
            }
            throwIfFailed(started);
            if (!stored) {
                throw new KtrailException(
                        "stopped before all was written to " + settings.store().directory()
                                + ": its disk or a worker hangs. The recording opens, and the next start marks the rest as a gap");
            }
        } catch (IOException e) {
            String why = e instanceof ErrnoException refusal
                    ? Obstacles.explain(refusal)
                    : e + "; ktrail needs /proc and /sys to be mounted";
            throw new KtrailException("cannot record: " + why, e);
        }
        return runner == null ? 0 : runner.status();
    }

    private void announce(Session started, Runnable onRecording) throws IOException {
        throwIfFailed(started);
        recording = true;
        int probes = started.status(true).probes().size();
        news.accept("recording to " + settings.store().directory() + ": kernel changes"
                + (probes == 0 ? "" : " and " + probes + (probes == 1 ? " probe" : " probes")) + " on "
                + started.cpus() + (started.cpus() == 1 ? " CPU" : " CPUs"));
        onRecording.run();
        notifier.ready();
    }

    private void control(Session running, @Nullable CommandRunner runner) {
        if (runner != null) {
            if (stopReason.get() != null) {
                throw new KtrailException("the command was not run: " + stopReason.get() + " came first");
            }
            running.launched(runner.launch());
        }
        Worker control = new Worker(Role.CONTROL, new Control(running));
        running.supervisor().watch(control);
        control.run();
    }

    private static void throwIfFailed(Session session) throws IOException {
        Throwable cause = session.supervisor().fatality();
        switch (cause) {
            case null -> {}
            case KtrailException explained -> throw explained;
            case ErrnoException refusal -> throw refusal;
            default ->
                throw new KtrailException(
                        "cannot go on recording: " + cause + " at "
                                + Arrays.toString(Arrays.copyOf(cause.getStackTrace(), 3))
                                + "; start ktrail again, and please report this",
                        cause);
        }
    }

    /** Passes a signal on to the command, whose end then ends the recording. With no command running, it stops. */
    public void signal(Signal signal) {
        end(signal, "SIG" + signal);
    }

    private void end(Signal signal, String reason) {
        CommandRunner runner = command;
        if (runner != null && recording) {
            requests.add(() -> runner.signal(signal));
        } else {
            stop(reason);
        }
    }

    /** Drains and ends the recording. */
    public void stop(String reason) {
        stopReason.compareAndSet(null, reason);
        requests.add(() -> {});
    }

    /** Why it stopped or is stopping; null until then. */
    public @Nullable String stopReason() {
        return stopReason.get();
    }

    /**
     * Applies the parts of {@link Settings} that can change, and returns when that is done.
     *
     * @throws KtrailException with nothing changed, if a probe cannot be attached or the recorder is stopping
     */
    public void reload(Settings changed) {
        CompletableFuture<Void> done = new CompletableFuture<>();
        requests.add(() -> {
            notifier.reloading();
            Session running = Objects.requireNonNull(session);
            ProbeSet.Replacement replacement;
            try {
                replacement = running.prepareReload(changed);
            } catch (IOException | RuntimeException e) {
                notifier.ready();
                done.completeExceptionally(refusal(e));
                return;
            }
            // A failure from here on ends the recorder, so that it never runs on half of a configuration.
            replacement.commit();
            running.tick();
            notifier.ready();
            done.complete(null);
        });
        try {
            CompletableFuture.anyOf(done, ended).join();
        } catch (CompletionException e) {
            throw (KtrailException) Objects.requireNonNull(e.getCause());
        }
        if (!done.isDone()) {
            throw new KtrailException("the recorder is stopping");
        }
    }

    /** Never waits for the control thread. */
    public Status status() {
        Session current = session;
        return current == null ? Status.STARTING : current.status(recording);
    }

    private static KtrailException refusal(Exception cause) {
        return switch (cause) {
            case KtrailException explained -> explained;
            case IOException _ -> new KtrailException(String.valueOf(cause.getMessage()), cause);
            default -> new KtrailException("please report this: " + cause, cause);
        };
    }

    /** What another thread asks of the control thread. */
    @FunctionalInterface
    private interface Request {
        void run() throws IOException, InterruptedException;
    }

    private final class Control implements Job {
        private final Session running;
        private long endNs;
        private @Nullable Request request;
        private int glances;

        Control(Session running) {
            this.running = running;
            Duration duration = settings.duration();
            endNs = duration == null ? Long.MAX_VALUE : Clocks.monotonicNanos() + duration.toNanos();
        }

        @Override
        public Duration longestWait() {
            return TICK;
        }

        @Override
        public boolean await() throws InterruptedException {
            if (stopReason.get() != null) {
                return false;
            }
            request = requests.poll(Math.min(TICK.toNanos(), endNs - Clocks.monotonicNanos()), TimeUnit.NANOSECONDS);
            return true;
        }

        @Override
        public void step() throws IOException, InterruptedException {
            if (request != null) {
                request.run();
            }
            if (Clocks.monotonicNanos() >= endNs) {
                endNs = Long.MAX_VALUE;
                end(Signal.TERM, "duration reached");
            }
            if (request == null && glances++ < MAX_GLANCES && !notifier.isDue() && running.glance()) {
                return;
            }
            glances = 0;
            running.tick();
            if (running.supervisor().fatality() != null) {
                stop("failed");
            } else if (running.targetEnded()) {
                stop("process exited");
            }
            if (running.supervisor().feedsWatchdog()) {
                notifier.alive();
            }
        }
    }

    private final class Driver implements Session.Driver {
        @Override
        public void say(String message) {
            log.accept(message);
        }

        @Override
        public void wake() {
            requests.add(() -> {});
        }

        @Override
        public long nowNs() {
            return Clocks.monotonicNanos();
        }
    }
}
