package dev.ktrail.worker;

import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Runs a job, and says before each wait and step by when it will be heard from again. Any thread may ask how it is. */
public final class Worker {
    /** Closing the store waits for the disk. */
    private static final Duration FINISHING = Duration.ofSeconds(30);

    private static final long POLL_MILLIS = 100;

    /** How a worker is. One that has not begun, or has finished, is up. */
    public enum State {
        UP,
        STALLED,
        DEAD
    }

    private final Role role;
    private final Job job;
    private final CountDownLatch ended = new CountDownLatch(1);
    private volatile long dueNs = Long.MAX_VALUE;
    private volatile @Nullable Throwable failure;
    private volatile boolean begun;

    public Worker(Role role, Job job) {
        this.role = role;
        this.job = job;
    }

    /** Runs the job on a thread of its own. */
    public Worker start() {
        begun = true;
        beat(job.longestWait().toNanos() + role.patience.toNanos());
        Thread.ofPlatform().name("ktrail-" + role.label()).daemon().start(this::run);
        return this;
    }

    /** Runs the job on this thread. */
    public void run() {
        begun = true;
        long stepNs = role.patience.toNanos();
        try {
            beat(job.longestWait().toNanos() + stepNs);
            while (job.await()) {
                beat(stepNs);
                job.step();
                beat(job.longestWait().toNanos() + stepNs);
            }
            beat(FINISHING.toNanos());
            job.finish();
        } catch (IOException | InterruptedException | RuntimeException | Error e) {
            failure = e;
            // The control worker's thread goes on to end the recording, which an interrupt would cut short.
            Thread.interrupted();
        } finally {
            try {
                job.release();
            } finally {
                dueNs = Long.MAX_VALUE;
                ended.countDown();
            }
        }
    }

    /** For a step that is long, but not stuck. The worker's own thread calls it. */
    public void progress() {
        beat(role.patience.toNanos());
    }

    private void beat(long withinNs) {
        dueNs = System.nanoTime() + withinNs;
    }

    public Role role() {
        return role;
    }

    /** @param nowNs on the monotonic clock */
    public State state(long nowNs) {
        return failure != null ? State.DEAD : nowNs > dueNs ? State.STALLED : State.UP;
    }

    /** What it died of. */
    public @Nullable Throwable failure() {
        return failure;
    }

    /** Waits for the job's end while it makes progress, and at least for {@code grace}. False if it hangs. */
    public boolean join(Duration grace) throws InterruptedException {
        long graceEndNs = System.nanoTime() + grace.toNanos();
        while (begun && !ended.await(POLL_MILLIS, TimeUnit.MILLISECONDS)) {
            if (System.nanoTime() > Math.max(graceEndNs, dueNs)) {
                return false;
            }
        }
        return true;
    }
}
