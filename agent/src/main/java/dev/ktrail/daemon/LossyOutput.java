package dev.ktrail.daemon;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayDeque;
import java.util.concurrent.TimeUnit;
import java.util.function.LongConsumer;

/**
 * Lines for a reader that may stall or leave. Writing never blocks: a thread of its own passes whole lines on, and
 * while too many are waiting, further ones are dropped whole and counted.
 */
public final class LossyOutput implements AutoCloseable {
    private static final long PATIENCE_NS = 2_000_000_000;

    /** No more than a pipe takes in one piece, so that two outputs on one pipe do not mix within lines. */
    private static final int PIECE_BYTES = 4096;

    private final OutputStream target;
    private final int capacity;
    private final LongConsumer onDropped;
    private final ArrayDeque<byte[]> lines = new ArrayDeque<>();
    private int waitingBytes;
    private long droppedLines;
    private long progressNs;
    private boolean readerGone;

    /** @param onDropped told how many lines were dropped, once the reader has caught up or is given up on */
    public LossyOutput(String threadName, OutputStream target, int capacity, LongConsumer onDropped) {
        this.target = target;
        this.capacity = capacity;
        this.onDropped = onDropped;
        Thread.ofPlatform().name(threadName).daemon().start(this::pump);
    }

    public int capacity() {
        return capacity;
    }

    /** A stream for one writer, whose lines get a prefix and mix with no other's. */
    public OutputStream lines(String prefix) {
        byte[] start = prefix.getBytes(StandardCharsets.UTF_8);
        ByteArrayOutputStream line = new ByteArrayOutputStream();
        line.writeBytes(start);
        return new OutputStream() {
            @Override
            public void write(int value) {
                write(new byte[] {(byte) value}, 0, 1);
            }

            @Override
            public void write(byte[] bytes, int offset, int length) {
                synchronized (LossyOutput.this) {
                    int from = offset;
                    for (int at = offset; at < offset + length; at++) {
                        if (bytes[at] == '\n') {
                            line.write(bytes, from, at + 1 - from);
                            add(line.toByteArray());
                            line.reset();
                            line.writeBytes(start);
                            from = at + 1;
                        }
                    }
                    line.write(bytes, from, offset + length - from);
                }
            }
        };
    }

    /** Takes whole lines, from any thread. */
    public synchronized void print(String text) {
        text.lines().forEach(line -> add((line + "\n").getBytes(StandardCharsets.UTF_8)));
    }

    private synchronized void add(byte[] line) {
        if (waitingBytes + line.length > capacity) {
            droppedLines++;
        } else if (!readerGone) {
            lines.add(line);
            waitingBytes += line.length;
            notifyAll();
        }
    }

    /** Waits until no more than so many bytes are waiting. False if the monotonic clock came to the deadline first. */
    public synchronized boolean awaitBacklog(int bytes, long deadlineNs) {
        try {
            while (waitingBytes > bytes && !readerGone) {
                long leftNs = deadlineNs - System.nanoTime();
                if (leftNs <= 0) {
                    return false;
                }
                TimeUnit.NANOSECONDS.timedWait(this, leftNs);
            }
            return true;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }

    /** Waits until the waiting lines are out, unless the reader takes nothing for a while. */
    public synchronized void awaitReader() {
        progressNs = System.nanoTime();
        long leftNs = PATIENCE_NS;
        try {
            while (waitingBytes > 0 && !readerGone && leftNs > 0) {
                TimeUnit.NANOSECONDS.timedWait(this, leftNs);
                leftNs = progressNs + PATIENCE_NS - System.nanoTime();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Waits for the reader, then gives up on what it has not taken. The target stays open. */
    @Override
    public void close() {
        long givenUp;
        synchronized (this) {
            awaitReader();
            givenUp = readerGone ? 0 : droppedLines + lines.size();
            readerGone = true;
            lines.clear();
        }
        if (givenUp > 0) {
            onDropped.accept(givenUp);
        }
    }

    private void pump() {
        try {
            while (true) {
                byte[] piece = take();
                target.write(piece);
                long dropped = passedOn(piece.length);
                if (dropped > 0) {
                    onDropped.accept(dropped);
                }
            }
        } catch (IOException | InterruptedException gone) {
            synchronized (this) {
                readerGone = true;
                notifyAll();
            }
        }
    }

    private synchronized byte[] take() throws InterruptedException {
        while (lines.isEmpty()) {
            wait();
        }
        ByteArrayOutputStream piece = new ByteArrayOutputStream();
        do {
            piece.writeBytes(lines.remove());
        } while (!lines.isEmpty() && piece.size() + lines.element().length <= PIECE_BYTES);
        return piece.toByteArray();
    }

    private synchronized long passedOn(int bytes) {
        waitingBytes -= bytes;
        progressNs = System.nanoTime();
        notifyAll();
        long dropped = waitingBytes == 0 ? droppedLines : 0;
        droppedLines -= dropped;
        return dropped;
    }
}
