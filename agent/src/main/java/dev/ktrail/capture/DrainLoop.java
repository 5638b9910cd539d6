package dev.ktrail.capture;

import dev.ktrail.linux.Clocks;
import dev.ktrail.linux.Descriptor;
import dev.ktrail.linux.ErrnoException;
import dev.ktrail.linux.Poller;
import dev.ktrail.worker.Job;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The drain's job. It sleeps until a ring passes its watermark or a mark is due.
 *
 * <p>A change ring wakes it at the first byte, while the process behind the change can still be looked up. After that
 * the change rings rest, for longer and longer while changes keep coming, so that a storm arrives in large batches.
 */
final class DrainLoop implements Job, AutoCloseable {
    private static final long MS = 1_000_000;
    private static final long BUSY_INTERVAL_NS = 200 * MS;
    private static final long SAMPLING_INTERVAL_NS = 500 * MS;

    /** How closely the end of a killed run is known. */
    private static final long IDLE_INTERVAL_NS = 4050 * MS;

    private static final long BUSY_FOR_NS = 3000 * MS;
    private static final long MAX_REST_NS = 16 * MS;

    /** Descriptors to poll, the change rings' last. */
    record Watched(List<Descriptor> descriptors, int changeRings, boolean sampling) {}

    private final Drain drain;
    private final Runnable onMark;
    private final Poller poller = new Poller();
    private volatile Watched wanted = new Watched(List.of(), 0, false);
    private volatile boolean stopping;
    private long markedNs = Clocks.monotonicNanos();
    private volatile long notedNs = markedNs;
    private @Nullable Watched watched;
    private long changedNs;
    private long markDueNs;
    private long restNs;

    /** @param onMark run after each full pass */
    DrainLoop(Drain drain, Runnable onMark) throws ErrnoException {
        this.drain = drain;
        this.onMark = onMark;
    }

    void watch(Watched descriptors) {
        wanted = descriptors;
        poller.wake();
    }

    /** Tells of a fact, which live output cannot show until a mark has passed it. Any thread may call. */
    void noted() {
        long nowNs = Clocks.monotonicNanos();
        boolean idle = nowNs - notedNs >= BUSY_FOR_NS;
        notedNs = nowNs;
        if (idle) {
            poller.wake();
        }
    }

    @Override
    public Duration longestWait() {
        return Duration.ofNanos(IDLE_INTERVAL_NS);
    }

    @Override
    @SuppressWarnings("ReferenceEquality") // A new object is how another thread announces a change.
    public boolean await() throws ErrnoException {
        Watched latest = wanted;
        if (watched != latest) {
            watched = latest;
            poller.watch(latest.descriptors());
        }
        changedNs = drain.changedNs();
        long nowNs = Clocks.monotonicNanos();
        markDueNs = markedNs + interval(latest, nowNs);
        boolean resting = nowNs < changedNs + restNs;
        long untilNs = resting ? Math.min(markDueNs, changedNs + restNs) : markDueNs;
        poller.await((int) Math.max(0, Math.ceilDiv(untilNs - nowNs, MS)), resting ? latest.changeRings() : 0);
        return !stopping;
    }

    @Override
    public void step() throws ErrnoException {
        long nowNs = Clocks.monotonicNanos();
        if (nowNs >= markDueNs) {
            drain.pass(Drain.Depth.FULL);
            markedNs = nowNs;
            onMark.run();
        } else {
            drain.pass(Drain.Depth.URGENT);
        }
        if (drain.changedNs() != changedNs) {
            restNs = nowNs - changedNs < 2 * restNs + MS ? Math.min(2 * restNs + MS, MAX_REST_NS) : MS;
        }
    }

    /** Marks come often for a while after any record or fact, since live output waits for them. */
    private long interval(Watched rings, long nowNs) {
        if (nowNs - Math.max(drain.storedNs(), notedNs) < BUSY_FOR_NS) {
            return BUSY_INTERVAL_NS;
        }
        return rings.sampling() ? SAMPLING_INTERVAL_NS : IDLE_INTERVAL_NS;
    }

    void stop() {
        stopping = true;
        poller.wake();
    }

    @Override
    public void close() {
        poller.close();
    }
}
