package dev.ktrail.daemon;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayDeque;
import java.util.concurrent.TimeUnit;
import java.util.function.LongConsumer;

/**
 * Lines for a reader that may stall or leave. Writing never blocks: a thread of its own passes whole lines on, and
 * while too many are waiting, further ones are dropped whole and counted.
 */
public final class LossyOutput extends OutputStream {
    private static final long PATIENCE_NS = 2_000_000_000;

    /** No more than a pipe takes in one piece, so that two outputs on one pipe do not mix within lines. */
    private static final int PIECE_BYTES = 4096;

    private final OutputStream target;
    private final int capacity;
    private final LongConsumer onDropped;
    private final ByteArrayOutputStream partialLine = new ByteArrayOutputStream();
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

    @Override
    public void write(int value) {
        write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public synchronized void write(byte[] bytes, int offset, int length) {
        int start = offset;
        for (int at = offset; at < offset + length; at++) {
            if (bytes[at] == '\n') {
                partialLine.write(bytes, start, at + 1 - start);
                endLine();
                start = at + 1;
            }
        }
        partialLine.write(bytes, start, offset + length - start);
    }

    private void endLine() {
        if (waitingBytes + partialLine.size() > capacity) {
            droppedLines++;
        } else if (!readerGone) {
            lines.add(partialLine.toByteArray());
            waitingBytes += partialLine.size();
            notifyAll();
        }
        partialLine.reset();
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
